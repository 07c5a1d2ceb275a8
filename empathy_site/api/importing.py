"""Judgments that were made elsewhere."""

from pydantic import Field

from annotation.errors import validated
from annotation.forms.files import on_disk
from annotation.judgments.roles import ROLES
from annotation.models import Study
from annotation.names import Name
from annotation.offload import offload
from empathy_site.api.datasets import Mapped
from empathy_site.api.inputs import File
from empathy_site.api.operations import post
from empathy_site.api.projects import InProject
from empathy_site.api.resources import Operations
from empathy_site.api.studies import StudySerializer
from evaluation.importing.studies import Options, import_judgments


class JudgmentsImport(Mapped, InProject):
    name: Name
    files: list[File] = Field(
        min_length=1, description="Sheets of ratings, A/B choices or causes, or spans from another tool."
    )
    dataset: str = Field("", description="The name of the one that holds the texts. By default a new one.")
    scale: list[str] = Field([], description="Labels in order, where the file has words for numbers.")
    labels: list[str] = Field([], description="Of the spans that count.")


class Importing(Operations):
    serializer_class = StudySerializer

    @post(StudySerializer, 201, detail=False)
    def import_judgments(self, body: JudgmentsImport) -> Study:
        """Make a closed study of judgments from elsewhere, all or nothing."""
        project, chosen = (
            body.find_project(self.request),
            body.model_dump(include={"dataset", "scale", "labels"}),
        )
        options = validated(Options, chosen | {"map": body.columns(ROLES)})
        with on_disk(body.files) as files:
            return offload(import_judgments, project, files, body.name, options, self.actor).study
