"""What a study asks, of whom, about which items. A TOML file and the study form both yield one."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, ConfigDict, Field, field_validator, model_validator

from annotation.corpus.filters import Selection, Settings
from annotation.errors import quoted
from annotation.files.table import header_key
from annotation.names import Name, SystemName, Text, name_key
from annotation.studies.crowd_spec import Checks, Crowd, KnownItem, Steps, rounded_up

MOST_SUPPORTIVE = "most_supportive"
MAX_POINTS = 11
LOOKS = 5
NET_PREFERENCE = "a difference in choices is the share won minus the share lost, so 15 points is 0.15"
STOPPING = {"fixed": "Fixed size", "looks": "Five planned looks"}
Point = Annotated[int, Field(ge=-100, le=100)]


def _distinct(names: list[str]) -> list[str]:
    counts = Counter(map(name_key, names))
    if repeated := [name for name in names if counts[name_key(name)] > 1]:
        raise ValueError(f"{quoted(repeated[0])} is named twice")
    return names


class Example(Settings):
    score: Point
    text: Text


class Criterion(Settings):
    """Fields left out take the standard values where `key` names a standard criterion."""

    key: Name
    name: Text = ""
    definition: Text = ""
    low: Point = 1
    high: Point = 5
    labels: dict[int, Text] = {}
    example_context: Text = ""
    examples: list[Example] = []

    @model_validator(mode="before")
    @classmethod
    def _from_key_alone(cls, data: Any) -> Any:
        return {"key": data} if isinstance(data, str) else data

    @property
    def points(self) -> Sequence[float]:
        return range(self.low, self.high + 1)

    @model_validator(mode="after")
    def _check_scale(self) -> Self:
        if header_key(self.key) == header_key(MOST_SUPPORTIVE):
            raise ValueError(f"the pick is not a criterion; switch it with {MOST_SUPPORTIVE} = true or false")
        if not 2 <= self.high - self.low + 1 <= MAX_POINTS:
            raise ValueError(f"a scale needs 2 to {MAX_POINTS} points, not {self.low} to {self.high}")
        for score in [*self.labels, *(example.score for example in self.examples)]:
            if not self.low <= score <= self.high:
                raise ValueError(f"a label or example is for {score}, outside {self.low} to {self.high}")
        return self

    def scale_in_words(self) -> list[str]:
        labels = "".join(f" {score} means {label}." for score, label in sorted(self.labels.items()))
        return [
            f"The scale runs from {self.low} to {self.high}.{labels}",
            *[f"Examples, in reply to: {self.example_context}"] * bool(self.example_context),
            *(f"Worth {example.score}: {example.text}" for example in self.examples),
        ]


class Primary(Settings):
    a: SystemName
    b: SystemName
    criterion: Name


Variance = Annotated[float, Field(ge=0, le=1e6)]


class Assumed(Settings):
    """What a study's size rests on. The variances are of one rater's A minus B; None takes the protocol's."""

    difference: float = Field(gt=0, le=1000)  # the smallest that matters: points, or net preference
    item: Variance | None = None
    rater: Variance | None = None
    noise: Variance | None = None


class RoundPlan(Settings):
    kind: Literal["shared", "split"]
    posts: int | None = Field(None, ge=1)  # the rest when None
    min_alpha: float | None = Field(None, ge=-1, le=1)  # to reach before the next round opens
    overlap: float = Field(0.1, ge=0, le=1)  # of a split round: the share of posts that two people annotate


PAPER_ROUNDS = [
    RoundPlan(kind="shared", posts=10),
    RoundPlan(kind="shared", posts=90),
    RoundPlan(kind="split"),
]
Rule = Literal["no_reply", "no_words", "only_quote", "too_long"]


class Override(Settings):
    """Keeps what a screening rule caught: one post, one reply, or without `item` everything."""

    model_config = ConfigDict(frozen=True)

    rule: Rule
    item: Text = ""
    reply: Text = ""


class StudySpec(Selection):
    name: Name
    dataset: Name
    protocol: Annotated[str, AfterValidator(name_key)]
    systems: Annotated[list[SystemName], AfterValidator(_distinct)] = []
    baseline: Text = ""  # A/B: this system against each other one, instead of all pairs
    raters_per_item: int = Field(3, ge=1, le=100, strict=True)
    double_rated: float = Field(0, ge=0, le=1)  # with one rater per item: the share of items that get two
    raters: Annotated[list[Name], AfterValidator(_distinct), Field(max_length=2000)] = []
    crowd: Crowd | None = None
    steps: Steps = Steps()
    checks: Checks = Checks()
    known: list[KnownItem] = Field([], max_length=200)
    primary: Primary | None = None
    stopping: Literal["fixed", "looks"] = "fixed"  # looks: five, at the primary comparison
    exclusion_rules: list[Name] = Field([], max_length=20)
    plan: Assumed | None = None
    criteria: list[Criterion] = Field([], max_length=12)
    most_supportive: bool = True  # rating: ask for the pick
    guidelines: Text = ""
    rounds: list[RoundPlan] = Field([], max_length=50)  # cause: these replace raters_per_item
    quotas: dict[Name, Annotated[float, Field(ge=0, le=1e9)]] = {}  # for split rounds; equal when empty
    keep: list[Override] = []

    @field_validator("rounds", mode="before")
    @classmethod
    def _papers_rounds(cls, rounds: Any) -> Any:
        return PAPER_ROUNDS if rounds == "paper" else rounds

    @model_validator(mode="after")
    def _check_criteria(self) -> Self:
        _distinct([criterion.key for criterion in self.criteria])
        return self

    @property
    def names(self) -> dict[str, str]:
        """What people call each criterion of the tidy table."""
        named = {criterion.key: criterion.name for criterion in self.criteria}
        return {"cause": "Cause sentences", MOST_SUPPORTIVE: "Most Supportive"} | named

    @property
    def planned_as(self) -> str:
        """The protocol with differences like the primary one. Picks differ in shares, as in A/B."""
        return "ab" if self.primary and self.primary.criterion == MOST_SUPPORTIVE else self.protocol

    @property
    def most_seats(self) -> int:
        return self.raters_per_item + bool(self.double_rated)

    def seats_at(self, place: int) -> int:
        """Of the item at this place in the draw. The double-rated ones are spread evenly over it."""
        before, after = (rounded_up(self.double_rated * count) for count in (place, place + 1))
        return self.raters_per_item + after - before

    def named_seats(self, seats: int) -> int:
        """Those of a unit's seats that go to named raters at launch. A crowd always keeps at least one."""
        return 0 if self.rounds else min(len(self.raters), seats - bool(self.crowd))

    def known_items(self, use: str) -> list[KnownItem]:
        return [item for item in self.known if item.use == use]

    @property
    def opening_steps(self) -> list[str]:
        """Those before the tasks, in order."""
        asked = {"consent": self.steps.consent.strip(), "guidelines": self.steps.guidelines}
        asked |= {use: bool(self.known_items(use)) for use in ("practice", "quiz")}
        return [step for step, wanted in asked.items() if wanted]

    @property
    def first_step(self) -> str:
        return next(iter(self.opening_steps), "")

    @property
    def first_exercise(self) -> str:
        return next((step for step in self.opening_steps if step in ("practice", "quiz")), "")

    @property
    def judges_raters(self) -> bool:
        """Whether even a named rater's part has an end with an outcome."""
        return bool(self.steps.survey or self.checks.attention)

    @property
    def allows_skipping(self) -> bool:
        """In rounds, annotators flag an item for the lead instead."""
        return self.steps.skipping and not self.rounds

    def is_primary(self, criterion: str, *systems: str) -> bool:
        primary = self.primary
        return bool(primary and primary.criterion == criterion and set(systems) <= {primary.a, primary.b})


class ImportedCriterion(Criterion):
    """On any numeric scale. Unless the file gave its ends, they are the lowest and highest scores."""

    low: int | float = 0  # type: ignore[assignment]
    high: int | float = 0  # type: ignore[assignment]
    scores: list[int | float] = []  # empty where there are too many to list

    @property
    def points(self) -> Sequence[float]:
        return self.scores

    @model_validator(mode="after")
    def _check_scale(self) -> Self:
        return self


class ImportedSpec(StudySpec):
    """What a file of judgments shows of its study. Nobody is asked anything under it."""

    systems: list[str] = []
    criteria: list[ImportedCriterion] = []  # type: ignore[assignment]
    raters_per_item: int = 0  # as planned; 0 if the file does not say
