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
    if error == 0:
        return TTest(reason="no variation")
    mean, df = float(values.mean()), len(values) - 1
    return TTest(mean / error, df, t_p_value(mean / error, df), t_interval(mean, error, df))


def effect_sizes(x: Values, y: Values) -> EffectSizes:
    if len(x) < 2:
        return EffectSizes()
    difference = float(np.mean(x - y))
    var_x, var_y = sample_variance(x), sample_variance(y)
    spreads = sample_variance(x - y) ** 0.5, (var_x**0.5 + var_y**0.5) / 2, ((var_x + var_y) / 2) ** 0.5
    return EffectSizes(*(difference / spread if spread else None for spread in spreads))


def wilcoxon(differences: Values) -> Wilcoxon:
    """Signed-rank test: zeros dropped, midranks, tie-corrected normal approximation, no continuity term."""
    rounded = differences.round(10)  # thirds that differ in the last bit must tie
    if not len(signed := rounded[rounded != 0]):
        return Wilcoxon(reason="no item differs")
    ranks = midranks(np.abs(signed))
    z = np.sum(np.sign(signed) * ranks) / np.sqrt(np.sum(ranks**2))
    return Wilcoxon(float(2 * special.ndtr(-abs(z))))
