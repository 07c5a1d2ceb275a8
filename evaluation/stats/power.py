"""The power of the crossed test before any data, from variances by item, by rater and of noise."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy import special

from evaluation.stats.basics import MIN_ITEMS, SIGNIFICANCE, Values, t_critical
from evaluation.stats.crossed import Crossed, cautious_df, df_in_family
from evaluation.stats.sequential import LOOKS, THRESHOLDS

PATHS, SCALES = 8192, 32  # of the estimate over the looks, and of its estimated error


@dataclass(frozen=True)
class Variances:
    item: float
    rater: float
    noise: float

    @classmethod
    def of(cls, test: Crossed) -> "Variances":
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


def _error(design: Design, variances: Variances, family: int) -> tuple[float, float] | None:
    """The expected variance of the estimate, and its df. None where there would be no verdict."""
    items, raters, k = design.items, design.people, design.raters_per_item
    if items < MIN_ITEMS or raters < 2:
        return None
    by_judgment = ((1 - design.double_rated) / k + design.double_rated / (k + 1)) / items
    variance = variances.item / items + variances.rater / raters + variances.noise * by_judgment
    if raters >= design.answers:
        return variance, items - 1
    rater_part = variances.rater * items * max(0, 1 / raters - by_judgment) / (items - 1)
    by_raters = rater_part + (variances.item + variances.noise) * by_judgment
    df = cautious_df(variance, variance - rater_part, items, by_raters, raters - 1)
    return variance, df_in_family(df, raters - 1) if family > 1 else df


def power_of(design: Design, difference: float, variances: Variances, family: int = 1) -> Power:
    """The chance of a verdict in the right direction, for one of `family` corrected comparisons."""
    if design.looks:
        return _with_looks(design, difference, variances)
    if (found := _error(design, variances, family)) is None:
        return Power(0.0)
    variance, df = found
    missed = special.nctdtr(df, difference / variance**0.5, t_critical(df, SIGNIFICANCE / family))
    return Power(1.0 if np.isnan(missed) else float(1 - missed))  # NaN is a tail too thin to compute


@cache
def _steps() -> Values:
    half = np.random.default_rng(0).standard_normal((PATHS // 2, LOOKS))
    return np.concatenate([half, -half])


def _with_looks(design: Design, difference: float, variances: Variances) -> Power:
    """From seeded paths of the estimate, which is a random walk in its information."""
    stages = [replace(design, items=design.items * look / LOOKS) for look in range(1, LOOKS + 1)]
    errors = {look: found for look, stage in enumerate(stages) if (found := _error(stage, variances, 1))}
    if not errors:
        return Power(0.0)
    looks, (variance, df) = np.array(list(errors)), np.array(list(errors.values())).T
    information = np.maximum.accumulate(1 / variance)
    walk = (_steps()[:, : len(looks)] * np.sqrt(np.diff(information, prepend=0))).cumsum(axis=1)
    z = (walk + difference * information) / np.sqrt(information)
    scales = np.sqrt(special.chdtri(df, (np.arange(SCALES)[:, None] + 0.5) / SCALES) / df)
    bounds = np.array([t_critical(own, THRESHOLDS[look]) for look, own in zip(looks, df, strict=True)])
    crossed = z > bounds * np.tile(scales, (PATHS // SCALES, 1))
    ended = np.where(crossed.any(axis=1), looks[crossed.argmax(axis=1)] + 1, LOOKS)
    return Power(float(crossed.any(axis=1).mean()), float(ended.mean()) / LOOKS)
