"""Simulated raters, dealt their items and judged by the product's own code. No person is involved."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from random import Random

import numpy as np
from scipy import optimize, special

from annotation.studies.planning import Team
from annotation.studies.spec import StudySpec
from annotation.studies.stopping import IN_HAND
from evaluation.analysis.contrasts import Contrast, Differences, contrast_family
from evaluation.analysis.judgments import Judgments, Rows
from evaluation.stats.basics import Codes, Values
from evaluation.stats.sequential import LOOKS, crosses, look_due

CUTS = np.array([-2.2, -1.4, -0.5, 0.5])  # of the latent score, into 1 to 5
SHARED = {"item": 0.5, "rater": 0.4, "both": 0.3}  # SDs of what the two systems have in common
ITEM_BY_SYSTEM, NOISE = 0.5, 0.6
WIN, LOSS, RATER_SHARE = 0.507, 0.360, 0.02  # Fu et al.'s split on Empathy; the raters' share of the latent
DEALS = 50  # different assignments for each design

Generator = np.random.Generator
Adjust = Callable[[Rows], Rows]


@dataclass(frozen=True)
class Scorers:
    """Of two systems on a scale of 1 to 5."""

    taste: float  # the SD of a rater's liking for one system
    difference: float = 0  # in points

    def _mean_score(self, shift: float) -> float:
        spread = np.linalg.norm([*SHARED.values(), ITEM_BY_SYSTEM, NOISE, self.taste])
        return float(special.ndtr((shift - CUTS) / spread).sum())

    @cache  # noqa: B019  (there are a few, for the life of the process)
    def _shift(self) -> float:
        return float(
            optimize.brentq(lambda x: self._mean_score(x) - self._mean_score(0) - self.difference, -5, 5)
        )

    def answers(self, item: Codes, rater: Codes, random: Generator) -> Values:
        return np.asarray(np.subtract(*self.scores(item, rater, random)))

    def scores(self, item: Codes, rater: Codes, random: Generator) -> Values:
        """A row for each system."""
        items, raters, normal = int(item.max()) + 1, int(rater.max()) + 1, random.normal
        shared = normal(0, SHARED["item"], items)[item] + normal(0, SHARED["rater"], raters)[rater]
        own = normal(0, ITEM_BY_SYSTEM, (2, items))[:, item] + normal(0, self.taste, (2, raters))[:, rater]
        latent = shared + normal(0, SHARED["both"], len(item)) + own + normal(0, NOISE, (2, len(item)))
        return np.asarray(1.0 + np.searchsorted(CUTS, latent + np.array([[self._shift()], [0]])))


@dataclass(frozen=True)
class Choosers:
    """Of one of two systems, or a tie, from a latent preference of variance 1."""

    correlation: float  # between two raters' answers on one item
    equal: bool = False

    def choices(self, latent: Values) -> Values:
        win, loss = special.ndtri([(WIN + LOSS) / 2] * 2 if self.equal else [WIN, LOSS])
        return np.asarray((latent > -win) * 1.0 - (latent < loss))

    @cache  # noqa: B019
    def item_share(self) -> float:
        points, weights = np.polynomial.hermite_e.hermegauss(60)

        def correlation(share: float) -> float:
            own, rest = points * share**0.5, (1 - share) ** 0.5
            mean = special.ndtr((special.ndtri(WIN) + own) / rest) - special.ndtr(
                (special.ndtri(LOSS) - own) / rest
            )
            between = np.average(mean**2, weights=weights) - (WIN - LOSS) ** 2
            return float(between / (WIN + LOSS - (WIN - LOSS) ** 2))

        return float(optimize.brentq(lambda share: correlation(share) - self.correlation, 0.01, 0.9))

    def given(self, of_item: Values, rater: Codes, random: Generator) -> Values:
        """From each answer's item's standard normal latent."""
        share, of_rater = self.item_share(), random.normal(0, RATER_SHARE**0.5, rater.max() + 1)[rater]
        noise = random.normal(0, (1 - share - RATER_SHARE) ** 0.5, len(rater))
        return self.choices(share**0.5 * of_item + of_rater + noise)

    def answers(self, item: Codes, rater: Codes, random: Generator) -> Values:
        return self.given(random.normal(size=int(item.max()) + 1)[item], rater, random)


@cache
def dealt(items: int, raters: int, per_item: int, double_rated: float, seed: int) -> tuple[Codes, Codes]:
    """Each seat's item and rater, in the order of the raters' lists."""
    spec = StudySpec(
        name="s", dataset="d", protocol="ab", raters_per_item=per_item, double_rated=double_rated
    )
    team = Team(raters, Random(seed))
    item, rater = np.array([(n, one) for n in range(items) for one in team.take(spec.seats_at(n))]).T
    return item, rater


def as_rows(item: Codes, rater: Codes, value: Values) -> Rows:
    return Rows(item, rater, np.zeros_like(item), np.zeros_like(item), value, value * np.nan, value * np.nan)


def in_time(rows: Rows, random: Generator, at_once: int = 0) -> Rows:
    """As the answers arrive. Raters differ in pace, and `at_once` work at a time, or all."""
    raters = int(rows.rater.max()) + 1
    pace, loads = random.lognormal(0, 0.3, raters), np.bincount(rows.rater)
    starts, free = np.zeros(raters), np.zeros(at_once or raters)
    for rater in range(raters if at_once else 0):
        starts[rater] = free.min()
        free[free.argmin()] += pace[rater] * loads[rater]
    place = np.argsort(np.argsort(rows.rater, kind="stable")) - (loads.cumsum() - loads)[rows.rater]
    return rows.where(np.argsort(starts[rows.rater] + (place + 1) * pace[rows.rater]))


def verdict(rows: Rows, ended_at: int | None = None) -> Contrast:
    raters = [""] * (int(rows.rater.max()) + 1)
    table = Judgments("ab", rows, [], raters, ["c"], primary=("A", "B", "c"), ended_at=ended_at)
    return contrast_family(table, [Differences("c", "A", "B", rows)], provisional=False)[0]


def with_looks(rows: Rows, in_hand: int = IN_HAND, adjust: Adjust = replace) -> tuple[Contrast, int]:
    """The verdict, and the answers used. After a stop, whoever has begun gives `in_hand` more."""
    for look in range(1, LOOKS):
        count = -(-look * len(rows) // LOOKS)
        assert look_due(count, len(rows)) == look
        if crosses(Differences("c", "A", "B", adjust(rows.where(np.arange(count)))).test(), look):
            late = (
                count + np.flatnonzero(rows.rater[count:] == one)[:in_hand] for one in set(rows.rater[:count])
            )
            used = rows.where(np.concatenate([np.arange(count), *late]))
            return verdict(adjust(used), look), len(used)
    return verdict(adjust(rows), LOOKS), len(rows)
