"""A study's raters."""

from typing import Any

from django.db.models import F, QuerySet
from django.http import FileResponse
from django_filters import CharFilter, ChoiceFilter
from pydantic import Field
from rest_framework.serializers import IntegerField, SerializerMethodField

from annotation.access import OWNERS, WRITERS
from annotation.causes import rounds
from annotation.corpus.filters import Settings
from annotation.forms.files import on_disk
from annotation.links import absolute
from annotation.models import Assignment, Rater
from annotation.models.studies import IMPORTING
from annotation.names import Name
from annotation.offload import offload
from annotation.raters import managing
from empathy_site.api.inputs import File, Id
from empathy_site.api.operations import FILE, Done, get, operation, post, put
from empathy_site.api.resources import Filters, Resource, Shown, by_id, count_of
from empathy_site.api.studies import StudySerializer


class RaterSerializer(Shown):
    project_path = "study__project"

    done = IntegerField(help_text="Of their `tasks`.")
    link = SerializerMethodField(
        help_text="Private to them. Null for a read-only token, and in an imported study."
    )

    class Meta:
        model = Rater
        fields = [
            *(
                "id",
                "study",
                "name",
                "link",
                "done",
                "tasks",
                "step",
                "outcome",
                "exclusion",
                "exclusion_rule",
            ),
            *("quota", "left", "simulated", "last_seen"),
        ]

    @classmethod
    def rows(cls) -> QuerySet[Any]:
        done = count_of(Assignment.objects.filter(revision__gt=0), "rater")
        return (
            Rater.objects.exclude(outcome=Rater.Outcome.ERASED)
            .exclude(study__state=IMPORTING)
            .annotate(done=done, imported=F("study__imported"))
        )

    def get_link(self, rater: Any) -> str | None:
        return self.for_writers(rater, None if rater.imported else absolute(rater.get_absolute_url()))


class NewRater(Settings):
    study: Id
    name: Name


class Exclusion(Settings):
    reason: str = Field("", max_length=2000)
    rule: str = Field("", description="The study's exclusion rule that it falls under, if any.")


class Erasure(Settings):
    confirm: str = Field(description="The rater's name.")


class Workbook(Settings):
    file: File


class Holder(Settings):
    username: str = Field(description="A member of the project, or empty for nobody.")


class Presence(Settings):
    left: bool


class Raters(Resource):
    """Named raters and annotators, and a crowd under pseudonyms."""

    serializer_class = RaterSerializer

    class filterset_class(Filters):
        study = by_id("study")
        name = CharFilter()
        outcome = ChoiceFilter(choices=Rater.Outcome.choices)

    @operation(RaterSerializer, 201)
    def create(self, body: NewRater) -> Rater:
        """Add someone to a launched study. They take free seats, or join its rounds."""
        return managing.add(StudySerializer.find(self.request, body.study), body.name, self.actor)

    @post(Done)
    def exclude(self, rater: Rater, body: Exclusion) -> str:
        """Stop counting their answers, which stay on record, and reopen their seats."""
        return managing.exclude(rater, body.reason, body.rule, self.actor)

    @post(Done)
    def reinstate(self, rater: Rater) -> str:
        """Undo an exclusion."""
        return managing.reinstate(rater, self.actor)

    @post(RaterSerializer)
    def revoke_link(self, rater: Rater) -> Rater:
        """Replace their link. Their work is kept."""
        managing.revoke_link(rater, self.actor)
        return rater

    @post(Done, roles=OWNERS)
    def erase(self, rater: Rater, body: Erasure) -> str:
        """Erase a person from all the project's studies. For owners."""
        return managing.erase(rater, body.confirm, self.actor)

    @put(Done)
    def member(self, rater: Rater, body: Holder) -> str:
        """Show this work on a member's home page."""
        return managing.give_to_member(rater, body.username)

    @put(RaterSerializer)
    def presence(self, rater: Rater, body: Presence) -> Rater:
        """In a study with rounds: say that an annotator has left, or is back."""
        offload(rounds.set_left, rater.study, rater.name, body.left)
        return rater

    @get(FILE, roles=WRITERS)
    def workbook(self, rater: Rater) -> FileResponse:
        """Their tasks as a blind workbook, to fill in offline."""
        return managing.send_workbook(rater, self.actor)

    @workbook.mapping.put  # type: ignore[untyped-decorator]
    @operation(Done)
    def read_workbook(self, rater: Rater, body: Workbook) -> str:
        """Save the answers in a filled-in workbook."""
        with on_disk([body.file]) as files:
            return managing.read_workbook(rater, *files[0], self.actor)
