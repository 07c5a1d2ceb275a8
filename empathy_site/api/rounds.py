"""Leading a cause study: its rounds, guidelines and quotas."""

from typing import Any, Literal

from django_filters import ChoiceFilter
from pydantic import Field

from annotation.causes import consensus, guidelines, rounds
from annotation.corpus.filters import Settings
from annotation.errors import InputError, counted, listed
from annotation.models import Round, Study
from annotation.offload import offload
from annotation.studies.crowd_spec import Prose
from empathy_site.api.operations import DOCUMENT, Done, get, post, put
from empathy_site.api.resources import Filters, Operations, Resource, Shown, by_id
from empathy_site.api.studies import StudySerializer
from evaluation.causes import leading
from evaluation.causes.panel import round_figures


class RoundSerializer(Shown):
    project_path = "study__project"

    class Meta:
        model = Round
        fields = ["id", "study", "number", "kind", "state", "min_alpha", "waiver", "overlap", "suggestions"]


class Opening(Settings):
    waiver: str = Field("", max_length=2000, description="Why, if the round before fell short of its alpha.")


class Suggesting(Settings):
    on: bool


class Accepting(Settings):
    standing: Literal["unanimous", "single"] = "unanimous"


class Rounds(Resource):
    """The rounds of a launched cause study."""

    serializer_class = RoundSerializer

    class filterset_class(Filters):
        study = by_id("study")
        state = ChoiceFilter(choices=Round.State.choices)

    @post(RoundSerializer)
    def open(self, round: Round, body: Opening) -> Round:
        """Deal its posts to the annotators."""
        leading.open_round(round.study, round.number, body.waiver, self.actor)
        return round

    @post(RoundSerializer)
    def close(self, round: Round) -> Round:
        """Make its answers final, and show them to the team."""
        offload(rounds.close_round, round.study, round.number)
        return round

    @put(RoundSerializer)
    def suggestions(self, round: Round, body: Suggesting) -> Round:
        """Show the detector's sentences in a split round, or stop."""
        leading.suggest(round.study, round.number, body.on)
        return round

    @post(Done)
    def accept(self, round: Round, body: Accepting) -> str:
        """Make gold of every undecided pair that is unanimous, or that has a single annotator."""
        return (
            f"Added {counted(offload(consensus.accept, round, body.standing, self.actor), 'pair')} to the "
            "gold set."
        )


class Repetition(Settings):
    posts: int = Field(ge=1, le=10**9)


class Quotas(Settings):
    quotas: dict[str, float] = Field(description="By annotator. Those left out keep theirs.")


class Guidelines(Settings):
    text: Prose


def _annotated(study: Study) -> Study:
    if not study.rounds.exists():
        raise InputError("This is for a launched cause study.")
    return study


class Leading(Operations):
    serializer_class = StudySerializer

    @get(DOCUMENT)
    def round_agreement(self, study: Study) -> dict[str, Any]:
        """A cause study's agreement in each of its `rounds`."""
        return {"rounds": list(round_figures(_annotated(study))["rounds"].values())}

    @post(None)
    def repeat_round(self, study: Study, body: Repetition) -> None:
        """Open a further shared round, on the next round's first posts."""
        offload(rounds.repeat_round, study, body.posts)

    @put(None)
    def quotas(self, study: Study, body: Quotas) -> None:
        """Change the annotators' shares of split rounds. Posts that nobody has begun are dealt again."""
        if unknown := body.quotas.keys() - set(study.raters.values_list("name", flat=True)):
            raise InputError(f"quotas: this study has no annotator {listed(sorted(unknown))}.")
        offload(rounds.set_quotas, study, body.quotas)

    @put(DOCUMENT)
    def guidelines(self, study: Study, body: Guidelines) -> dict[str, Any]:
        """Publish a new `version` of a cause study's guidelines."""
        return {"version": guidelines.publish(_annotated(study), body.text, self.actor).version}
