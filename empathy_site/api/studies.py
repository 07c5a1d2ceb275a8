"""Designing and running a study."""

from dataclasses import asdict
from typing import Annotated, Any, Literal

from django.db.models import QuerySet
from django_filters import CharFilter, ChoiceFilter
from drf_spectacular.utils import extend_schema_field
from pydantic import Field, StringConstraints
from rest_framework.serializers import CharField, IntegerField, SerializerMethodField

from annotation.access import WRITERS, require_role, role_in
from annotation.corpus.filters import Settings
from annotation.errors import InputError, quoted
from annotation.links import crowd_link
from annotation.models import Assignment, Study
from annotation.names import Name
from annotation.offload import offload
from annotation.studies import amending, running
from annotation.studies.crowd_spec import Prose
from annotation.studies.drafting import save_draft
from annotation.studies.preview import preview_tasks, study_size
from annotation.studies.progress import COUNTED
from annotation.studies.spec import Primary, StudySpec
from empathy_site.api.datasets import DatasetSerializer
from empathy_site.api.inputs import Confirmation, Id
from empathy_site.api.operations import DOCUMENT, Done, get, operation, post, put
from empathy_site.api.resources import Filters, Resource, Shown, by_id, count_of
from evaluation.prelaunch import KINDS
from evaluation.prelaunch.views import draft_findings, fix_draft
from evaluation.report.sharing import report_link

# What would let a person claim pay, or pass the checks, without doing the work.
WRITERS_ONLY = ("crowd", "known")


class StudySerializer(Shown):
    protocol = CharField(source="settings.protocol")
    answers = IntegerField(help_text="Those that count, out of `seats`.")
    spec = SerializerMethodField(help_text="Without `crowd` and `known` for a read-only token.")
    imported = SerializerMethodField(help_text="Whether its judgments were made elsewhere.")
    crowd_link = SerializerMethodField()
    report_link = SerializerMethodField()

    class Meta:
        model = Study
        fields = [
            *("id", "project", "dataset", "name", "protocol", "state", "answers", "seats", "stopped_at"),
            *("crowd_link", "report_link", "created", "launched", "closed", "imported", "datasheet", "spec"),
        ]

    @classmethod
    def rows(cls) -> QuerySet[Any]:
        return Study.objects.annotate(answers=count_of(Assignment.objects.filter(COUNTED), "rater__study"))

    @extend_schema_field(StudySpec)  # type: ignore[arg-type]
    def get_spec(self, study: Study) -> dict[str, Any]:
        hidden = () if role_in(self.context["request"], study) in WRITERS else WRITERS_ONLY
        return study.spec.model_dump(mode="json", exclude=set(hidden))

    def get_imported(self, study: Study) -> bool:
        return bool(study.imported)

    def get_crowd_link(self, study: Study) -> str | None:
        return self.for_writers(study, crowd_link(study) if study.settings.get("crowd") else None)

    def get_report_link(self, study: Study) -> str | None:
        return self.for_writers(study, report_link(study))


class WhichProject(Settings):
    project: Id | None = Field(None, description="Where several projects have a dataset of that name.")


class Fix(Settings):
    kind: Literal[*KINDS]  # type: ignore[valid-type]


class Amendment(Settings):
    """Only what is given changes."""

    reason: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)]
    primary: Primary | None = None
    stopping: Literal["fixed", "looks"] = "fixed"
    exclusion_rules: list[Name] = []


class Consent(Settings):
    text: Prose
    warning: Prose = ""


def _draft(study: Study) -> Study:
    if study.state != Study.State.DRAFT:
        raise InputError("This study is already launched.")
    return study


class Studies(Resource):
    """A/B tests, rating studies and cause annotation."""

    serializer_class = StudySerializer

    class filterset_class(Filters):
        project = by_id("project")
        dataset = by_id("dataset")
        name = CharFilter()
        state = ChoiceFilter(choices=Study.State.choices)
        protocol = CharFilter("settings__protocol")

    @operation(StudySerializer, 201)
    def create(self, body: StudySpec, query: WhichProject) -> Study:
        """Make a draft. The body has the keys of a TOML spec."""
        known = DatasetSerializer.seen_by(self.request)
        found = list(known.filter(name=body.dataset, **query.model_dump(exclude_none=True)))
        if len(found) != 1:
            problem = "Add ?project=ID: several projects have a" if found else "There is no"
            raise InputError(f"{problem} dataset {quoted(body.dataset)}.")
        return offload(save_draft, DatasetSerializer.find(self.request, found[0].pk), body)

    @operation(StudySerializer)
    def update(self, study: Study, body: StudySpec) -> Study:
        """Replace a draft's spec. Raters who stay keep their links."""
        if body.dataset != study.dataset.name:
            raise InputError(f"dataset: this draft is on {quoted(study.dataset.name)}, which cannot change.")
        return offload(save_draft, study.dataset, body, study)

    @operation(None)
    def destroy(self, study: Study, query: Confirmation) -> None:
        """Delete a draft, or with its name as `confirm` an imported study or, for owners, a closed one."""
        require_role(self.request, running.may_delete(study))
        running.delete(study, query.confirm, self.actor)

    @get(DOCUMENT)
    def check(self, study: Study) -> dict[str, Any]:
        """A draft's `size`, and the `findings` of the pre-launch check."""
        size, found = offload(study_size, _draft(study)), draft_findings(study)
        return {"size": asdict(size), "findings": [asdict(one) for one in found]}

    @post(Done)
    def fix(self, study: Study, body: Fix) -> str:
        """Apply the fix for one kind of finding."""
        return fix_draft(study, body.kind)

    @get(DOCUMENT)
    def preview(self, study: Study) -> dict[str, Any]:
        """The first `tasks`, as a rater's browser would get them."""
        return {"tasks": offload(preview_tasks, study)}

    @post(StudySerializer)
    def launch(self, study: Study) -> Study:
        """Freeze the draft, and open it to its raters."""
        running.launch(study, self.actor)
        return study

    @post(StudySerializer)
    def pause(self, study: Study) -> Study:
        """Ask its raters to wait."""
        running.move(study, "pause", self.actor)
        return study

    @post(StudySerializer)
    def resume(self, study: Study) -> Study:
        """Open a paused study again."""
        running.move(study, "resume", self.actor)
        return study

    @post(StudySerializer)
    def close(self, study: Study) -> Study:
        """End it for good."""
        running.move(study, "close", self.actor)
        return study

    @post(StudySerializer)
    def amend(self, study: Study, body: Amendment) -> Study:
        """Change what the launch froze. The report quotes the reason."""
        amending.amend(
            study, body.model_dump(exclude_unset=True, exclude={"reason"}), body.reason, self.actor
        )
        return study

    @put(Done)
    def consent(self, study: Study, body: Consent) -> str:
        """Publish a new version of the consent form."""
        return running.change_consent(study, body.text, body.warning, self.actor)

    @post(StudySerializer)
    def revoke_crowd_link(self, study: Study) -> Study:
        """Replace the crowd link. People at work keep their own."""
        running.revoke_crowd_link(study, self.actor)
        return study
