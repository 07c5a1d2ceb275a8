"""What a protocol must provide."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any, ClassVar, NamedTuple

from annotation.corpus.turns import turns
from annotation.documents import Json
from annotation.errors import InputError, listed
from annotation.studies.crowd_spec import KnownItem
from annotation.studies.spec import Criterion, StudySpec

ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth"]


class Screen(NamedTuple):
    """A unit as one rater sees it."""

    context: str
    shown: Sequence[int]  # response ids in display order
    detail: Json


class Source(NamedTuple):
    """Where a response came from. Raters never get this."""

    system: str
    reply_id: str
    length: int  # in characters


@dataclass(frozen=True, slots=True)
class UnitPlan:
    responses: Sequence[int]
    comparison: int = 0  # units with the same number show the same systems, and are balanced together
    detail: Json = field(default_factory=dict)


class Protocol(ABC):
    key: ClassVar[str]
    title: ClassVar[str]
    plain_title: ClassVar[str]  # of a study that is imported, or asks none of the standard criteria
    summary: ClassVar[str]
    instruction: ClassVar[str]  # one line above every task
    guidelines: ClassVar[str]
    criteria: ClassVar[Sequence[Criterion]] = ()
    columns: ClassVar[Sequence[str]]  # of the tidy table, after item_id and rater
    variances: ClassVar[dict[str, float]] = {}  # to plan with, without a pilot; see spec.Assumed
    keeps_items_together: ClassVar[bool] = False  # an item's units go to the same raters, in a row

    @abstractmethod
    def check(self, spec: StudySpec) -> None:
        """Raise InputError unless the spec suits this protocol."""

    def questions(self, spec: StudySpec) -> list[str]:
        """The values that the tidy table's criterion can take."""
        return [criterion.key for criterion in spec.criteria]

    @abstractmethod
    def units(self, spec: StudySpec, context: str, responses: Mapping[str, list[int]]) -> Iterator[UnitPlan]:
        """The screens for one item, given its response ids by system."""

    def detail(self, context: str) -> Json:
        """What a screen stores besides its texts."""
        return {}

    def show(self, screen: Screen, kind: str) -> Json:
        """What the page needs besides the responses' texts."""
        return {"turns": turns(screen.context, kind)}

    @abstractmethod
    def parse(self, spec: StudySpec, screen: Screen, body: Json) -> Json:
        """Check a request's answer and restate it against response ids."""

    @abstractmethod
    def as_body(self, screen: Screen, answer: Json) -> Json:
        """The inverse of `parse`, for a rater who goes back."""

    @abstractmethod
    def rows(
        self, spec: StudySpec, screen: Screen, answer: Json, sources: Mapping[int, Source]
    ) -> Iterator[tuple[Any, ...]]:
        """The answer as rows with this protocol's columns."""

    # Checks. What is expected is plain data that only the protocol reads.

    def expect(self, spec: StudySpec, item: KnownItem) -> Json:
        """Raises InputError for an item that cannot be asked. By default one response wins a criterion."""
        keys = [criterion.key for criterion in spec.criteria]
        if not 1 <= (item.best or 0) <= len(item.responses) or len(item.responses) < 2 or item.causes:
            raise InputError("it needs two or more responses, and best: the number of the one that wins")
        if (key := item.criterion or keys[0]) not in keys:
            raise InputError(f"its criterion is not one of {listed(keys)}")
        return {"best": (item.best or 0) - 1, "criterion": key}

    def right_answer(self, spec: StudySpec, screen: Screen, expected: Json) -> str:
        """In words, for the feedback on a practice item."""
        name = next(one.name for one in spec.criteria if one.key == expected["criterion"])
        return f"The {ORDINALS[screen.shown.index(expected['best'])]} response does best on {name}."

    @abstractmethod
    def instruct(self, spec: StudySpec, screen: Screen, carrier: int, random: Random) -> tuple[str, Json]:
        """An instruction to add to the response `carrier`, and what it expects."""

    @abstractmethod
    def passes(self, screen: Screen, answer: Json, expected: Json) -> bool: ...

    @abstractmethod
    def agreement(self, screen: Screen, first: Json, second: Json) -> float:
        """From 0 to 1, between two answers to one unit."""

    def picked(self, screen: Screen, answer: Json) -> int | None:
        """The position that the answer favours, if any."""
        return None


def is_integer(value: Any, low: int, high: int) -> bool:
    return type(value) is int and low <= value <= high  # True is an int to isinstance


def by_criterion(spec: StudySpec, given: Any, place: str) -> Json:
    """`given`, if it answers exactly the study's criteria."""
    keys = [criterion.key for criterion in spec.criteria]
    if not isinstance(given, dict):
        raise InputError(f"{place} must be an object with the keys {listed(keys)}.")
    if missing := [key for key in keys if key not in given]:
        raise InputError(f"{place} has no answer for {listed(missing)}.")
    if len(given) > len(keys):
        raise InputError(f"{place} has {listed(given.keys() - set(keys))}, which this study does not ask.")
    return given
