"""Training models, and those that are trained."""

from typing import Any, Literal

from django.db.models import QuerySet
from django.http import FileResponse
from django_filters import CharFilter
from pydantic import Field
from rest_framework.serializers import IntegerField, JSONField

from annotation.forms.files import on_disk
from annotation.offload import offload
from empathy_site.api.datasets import DatasetSerializer, Mapped
from empathy_site.api.inputs import File, Id
from empathy_site.api.operations import DOCUMENT, FILE, get, operation
from empathy_site.api.projects import InProject
from empathy_site.api.resources import Filters, Resource, Shown, by_id
from empathy_site.api.starting import Preset
from evaluation.training import TRAINERS, views
from generation.jobs.tasks import enqueue
from generation.jobs.workers import choose_queue
from generation.models import TrainedModel
from generation.training.recipe import Material


class TrainedModelSerializer(Shown):
    project_path = "job__project"

    id = IntegerField(source="pk", help_text="Also that of the job which trained it.")
    project = IntegerField(source="job.project_id")
    quality = JSONField(source="job.result")
    provenance = JSONField(source="job.provenance")

    class Meta:
        model = TrainedModel
        fields = ["id", "project", "task", "quality", "provenance"]

    @classmethod
    def rows(cls) -> QuerySet[Any]:
        return TrainedModel.objects.select_related("job").defer("job__items", "job__losses")


class Training(Preset, Mapped, InProject):
    method: Literal[*TRAINERS]  # type: ignore[valid-type]
    files: list[File] = Field([], description="The labelled data.")
    dataset: Id | None = Field(None, description="For the T5 models and the LoRA adapters.")
    preview: bool = Field(False, description="Only build a LoRA method's training text.")


class Models(Resource):
    """Classifiers, detectors, commonsense models, T5 models and LoRA adapters."""

    serializer_class = TrainedModelSerializer

    class filterset_class(Filters):
        project = by_id("job__project")
        task = CharFilter()

    @operation(DOCUMENT, 202)
    def create(self, body: Training) -> dict[str, Any]:
        """Start training. It gives the ids of the `jobs`, one for each model."""
        dataset = DatasetSerializer.find(self.request, body.dataset) if body.dataset else None
        project = dataset.project if dataset else body.find_project(self.request)
        recipe, queue = body.configured(TRAINERS[body.method], self.request), choose_queue(body.queue)
        recipe.require_takes(dataset)
        with on_disk(body.files) as files:
            material = Material(project, files, body.columns(recipe.aliases), dataset)
            jobs = (
                [offload(recipe.create_preview, material, queue)]
                if body.preview
                else offload(recipe.create_jobs, material, queue)
            )
        return {"jobs": [enqueue(job).pk for job in jobs]}

    @get(FILE)
    def download(self, model: TrainedModel) -> FileResponse:
        """Its files, as a zip."""
        return views.download(self.request, model.pk)

    @operation(None)
    def destroy(self, model: TrainedModel) -> None:
        """Delete it. The responses and scores that it gave are kept."""
        model.job.delete()
