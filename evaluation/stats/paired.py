"""Tests and effect sizes on item means. They hold for the raters at hand only."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from evaluation.stats.basics import Interval, Values, midranks, sample_variance, t_interval, t_p_value


@dataclass(frozen=True)
class TTest:
    t: float | None = None
    df: int | None = None
    p: float | None = None
    ci: Interval | None = None
    reason: str | None = None

    @classmethod
    def of(cls, estimate: float, error: float, df: int) -> TTest:
        if error == 0:
            return cls(reason="no variation")
        return cls(estimate / error, df, t_p_value(estimate / error, df), t_interval(estimate, error, df))


@dataclass(frozen=True)
class EffectSizes:
    """Cohen's d: by the SD of the differences, by the mean of the two SDs, and by the pooled SD."""

    d_z: float | None = None
    d_av: float | None = None
    d_pooled: float | None = None


@dataclass(frozen=True)
class Wilcoxon:
    p: float | None = None
    reason: str | None = None


def t_test(values: Values) -> TTest:
    """One-sample t-test against 0; on differences, the paired t-test."""
    if len(values) < 2:
        return TTest(reason="fewer than two items")
    error = (sample_variance(values) / len(values)) ** 0.5
    return TTest.of(float(values.mean()), error, len(values) - 1)


def pooled_variance(x: Values, y: Values) -> float:
    return sum((len(own) - 1) * sample_variance(own) for own in (x, y)) / (len(x) + len(y) - 2)


def effect_sizes(x: Values, y: Values, paired: bool = True) -> EffectSizes:
    if min(len(x), len(y)) < 2:
        return EffectSizes()
    difference, average = float(x.mean() - y.mean()), sum(sample_variance(own) ** 0.5 for own in (x, y)) / 2
    spreads = sample_variance(x - y) ** 0.5 if paired else 0, average, pooled_variance(x, y) ** 0.5
    return EffectSizes(*(difference / spread if spread else None for spread in spreads))


def wilcoxon(differences: Values) -> Wilcoxon:
    """Signed-rank test: zeros dropped, midranks, tie-corrected normal approximation, no continuity term."""
    rounded = differences.round(10)  # thirds that differ in the last bit must tie
    if not len(signed := rounded[rounded != 0]):
        return Wilcoxon(reason="no item differs")
    ranks = midranks(np.abs(signed))
    z = np.sum(np.sign(signed) * ranks) / np.sqrt(np.sum(ranks**2))
    return Wilcoxon(float(2 * special.ndtr(-abs(z))))
