"""The power of the crossed test before any data, from variances by item, by rater and of noise."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy import special

from evaluation.stats.basics import MIN_ITEMS, SIGNIFICANCE, Values
from evaluation.stats.crossed import Crossed, capped_df, cautious_df
from evaluation.stats.sequential import LOOKS, THRESHOLDS

PATHS, DRAWS = 8192, 128  # of the estimate over the looks, and of its estimated variance
RATER_QUANTILES = (np.arange(DRAWS) + 0.5) / DRAWS
ITEM_QUANTILES = RATER_QUANTILES[np.arange(DRAWS) * 49 % DRAWS]  # a lattice, which covers the square evenly


@dataclass(frozen=True)
class Variances:
    item: float
    rater: float
    noise: float

    @classmethod
    def of(cls, test: Crossed) -> Variances:
        """Where no item has two raters, all noise counts as the items', which understates what more gain."""
        noise = max(0.0, test.within_item - (test.rater_variance or 0))
        return cls(max(0.0, test.within_rater - noise), test.rater_variance or 0, noise)


@dataclass(frozen=True)
class Design:
    items: float
    raters: float
    raters_per_item: int
    double_rated: float = 0  # the share of items that have one rater more
    tasks_per_rater: float = 0  # a crowd's, on this comparison. Then `raters` grows with the study
    looks: bool = False

    @property
    def answers(self) -> float:
        return self.items * (self.raters_per_item + self.double_rated)

    @property
    def people(self) -> float:
        if not self.tasks_per_rater:
            return min(self.raters, self.answers)
        least = self.raters_per_item + bool(self.double_rated)
        return max(least, float(np.ceil(self.answers / max(1, self.tasks_per_rater))))


@dataclass(frozen=True)
class Power:
    power: float
    used: float = 1.0  # the share of the planned answers that a study needs on average


def _bounds(
    design: Design, variances: Variances, level: float, in_family: bool
) -> tuple[float, Values] | None:
    """The estimate's variance, and the z that the test demands in each draw of its estimate of that.

    A noncentral t with the expected df is up to 5 points off for few raters, whose variance is cut off at 0.
    None where there would be no verdict.
    """
    items, raters, k = design.items, design.people, design.raters_per_item
    if items < MIN_ITEMS or raters < 2:
        return None
    by_judgment = ((1 - design.double_rated) / k + design.double_rated / (k + 1)) / items
    variance = variances.item / items + variances.rater / raters + variances.noise * by_judgment
    rater_part = variances.rater * items * max(0, 1 / raters - by_judgment) / (items - 1)
    by_items, df = (variance - rater_part) * _chi(items - 1, ITEM_QUANTILES), np.full(DRAWS, items - 1)
    found = by_items
    if raters < design.answers:
        chance = (variances.noise + variances.item * max(0, 1 - k / raters)) * by_judgment  # in raters' means
        by_raters = np.maximum(0, (rater_part + chance) * _chi(raters - 1, RATER_QUANTILES) - chance)
        found, own = by_items + by_raters, (variances.item + variances.noise) * by_judgment
        df = cautious_df(found, by_items, items, by_raters + own, raters - 1)
        df = capped_df(df, raters - 1) if in_family else df
    return variance, special.stdtrit(df, 1 - level / 2) * np.sqrt(found / variance)


def _chi(df: float, quantiles: Values) -> Values:
    return np.asarray(special.chdtri(df, quantiles) / df)


def power_of(design: Design, difference: float, variances: Variances, family: int = 1) -> Power:
    """The chance of a verdict in the right direction, for one of `family` corrected comparisons."""
    if design.looks:
        return _with_looks(design, difference, variances)
    if (found := _bounds(design, variances, SIGNIFICANCE / family, family > 1)) is None:
        return Power(0.0)
    return Power(float(special.ndtr(difference / found[0] ** 0.5 - found[1]).mean()))


@cache
def _steps() -> Values:
    half = np.random.default_rng(0).standard_normal((PATHS // 2, LOOKS))
    return np.concatenate([half, -half])


def _with_looks(design: Design, difference: float, variances: Variances) -> Power:
    """From seeded paths of the estimate, which is a random walk in its information."""
    stages = {
        look: found
        for look, level in enumerate(THRESHOLDS, 1)
        if (found := _bounds(replace(design, items=design.items * look / LOOKS), variances, level, False))
    }
    if not stages:
        return Power(0.0)
    information = np.maximum.accumulate([1 / variance for variance, _ in stages.values()])
    walk = (_steps()[:, : len(stages)] * np.sqrt(np.diff(information, prepend=0))).cumsum(axis=1)
    bounds = np.tile(np.array([own for _, own in stages.values()]).T, (PATHS // DRAWS, 1))
    crossed = (walk + difference * information) / np.sqrt(information) > bounds
    ended = np.where(crossed.any(axis=1), np.array(list(stages))[crossed.argmax(axis=1)], LOOKS)
    return Power(float(crossed.any(axis=1).mean()), float(ended.mean()) / LOOKS)
