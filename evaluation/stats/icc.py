"""Intraclass correlations, as Shrout and Fleiss (1979) number them."""

from dataclasses import dataclass

import numpy as np

from evaluation.stats.basics import NEGLIGIBLE, Codes, Values, combine, group_means


@dataclass(frozen=True)
class Icc:
    model: str | None = None
    single: float | None = None  # the reliability of one rater's score
    average: float | None = None  # and of a unit's mean
    reason: str | None = None


def intraclass(values: Values, unit: Codes, rater: Codes) -> Icc:
    """Two-way absolute agreement if everyone rated everything. Else one-way, which allows unequal numbers."""
    unit = combine(unit)
    shared = np.bincount(unit)[unit] > 1
    values, unit, rater = values[shared], combine(unit[shared]), combine(rater[shared])
    sizes, n = np.bincount(unit), len(values)
    if len(sizes) < 2:
        return Icc(reason="fewer than two units were judged by two raters")
    units, raters, means = len(sizes), int(rater.max()) + 1, group_means(unit, values)
    between = np.sum(sizes * (means - values.mean()) ** 2) / (units - 1)
    within = np.sum((values - means[unit]) ** 2)
    if between <= NEGLIGIBLE * np.mean(values**2):
        return Icc(reason="no variation between units")
    if n == units * raters:
        of_raters = units * np.sum((group_means(rater, values) - values.mean()) ** 2)
        error = (within - of_raters) / ((units - 1) * (raters - 1))
        model, k, offsets = "ICC(2)", float(raters), float(of_raters / (raters - 1) - error) / units
    else:
        model, k, offsets = "ICC(1)", (n - np.sum(sizes**2) / n) / (units - 1), 0.0
        error = within / (n - units)
    single = (between - error) / (between + (k - 1) * error + k * offsets)
    average = float((between - error) / (between + offsets)) if between + offsets > 0 else None
    return Icc(model, float(single), average)
