"""The tidy table of judgments as arrays, whether it came from a study or a file."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np

from annotation.names import TIE
from evaluation.stats.basics import Codes, Mask, Values, combine, distinct

Kind = Literal["rating", "ab", "cause"]
WIN, DRAW, LOSS = 1.0, 0.0, -1.0  # the values of an A/B judgment, for the pair's first system
OUTCOMES = {"win": WIN, TIE: DRAW, "loss": LOSS}


@dataclass(frozen=True)
class Rows:
    """Parallel arrays, one entry per judgment. Codes index the lists of `Judgments`."""

    item: Codes
    rater: Codes
    criterion: Codes
    subject: Codes  # what within the item was judged: a system, a pair of systems, or a reply's sentence
    value: Values
    position: Values  # where the system, or the pair's first, was displayed; NaN if unknown
    length: Values  # of the response, or the pair's first minus its second; NaN if unknown

    def __len__(self) -> int:
        return len(self.value)

    def where(self, keep: Mask | Codes) -> Rows:
        places = np.flatnonzero(keep) if keep.dtype == bool else keep  # worked out once for all columns
        return replace(self, **{name: column.take(places) for name, column in vars(self).items()})

    @property
    def unit(self) -> Codes:
        """What several raters judge: one subject of one item."""
        return combine(self.item, self.subject)


@dataclass(frozen=True)
class Judgments:
    kind: Kind
    rows: Rows
    items: list[str]  # sorted, so that seeded resamples do not depend on the order of rows
    raters: list[str]
    criteria: list[str]
    systems: list[str] = field(default_factory=list)
    pairs: list[tuple[str, str]] = field(default_factory=list)
    primary: tuple[str, str, str] | None = None  # a, b, criterion
    raters_per_item: int | None = None  # as planned, where the table says
    scales: dict[str, tuple[float, float]] = field(default_factory=dict)  # by criterion, where the table says
    simulated: bool = False
    ended_at: int | None = None  # the look, in a study with planned looks

    def on(self, criterion: str) -> Rows:
        return self._by_criterion.get(criterion) or self.rows.where(np.arange(0))

    @cached_property
    def _by_criterion(self) -> dict[str, Rows]:
        return {name: self.rows.where(self.rows.criterion == code) for code, name in enumerate(self.criteria)}

    def where(self, keep: Mask) -> Judgments:
        return replace(self, rows=self.rows.where(keep))

    def is_primary(self, a: str, b: str, criterion: str) -> bool:
        return self.primary == (a, b, criterion)


def majorities(rows: Rows, choice: Values | Codes) -> tuple[Codes, Codes, Values]:
    """For each item of `rows`: its code, its number of votes, and the choice of over half of them or NaN."""
    items, item = distinct(rows.item)
    votes = np.bincount(item)
    same = combine(item, distinct(choice)[1])
    won = 2 * np.bincount(same)[same] > votes[item]
    winner = np.full(len(items), np.nan)
    winner[item[won]] = choice[won]
    return items, votes, winner
