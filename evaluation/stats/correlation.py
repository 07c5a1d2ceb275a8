"""Spearman's correlation, with an interval from resampling whole items."""

from collections.abc import Sequence

import numpy as np

from evaluation.stats.basics import NEGLIGIBLE, Codes, Values, combine, midranks
from evaluation.stats.resampling import Estimate, estimate, in_lots, ratio, resampled_sums


def spearman(item: Codes, xs: Sequence[Values], y: Values) -> list[Estimate]:
    """Of each of `xs` with `y`. Resamples keep the whole sample's ranks, which makes each a weighted sum."""
    y, item, moments = _ranks(y), in_lots(combine(item)), []
    for x in map(_ranks, xs):
        moments.append([np.bincount(item, part) for part in (None, x, y, x * x, y * y, x * y)])
    sums = resampled_sums(np.array(moments, float).T).T
    mean_x, mean_y, xx, yy, xy = np.moveaxis(sums[:, 1:] / sums[:, :1], 1, 0)
    spread_x, spread_y = (np.where(v > NEGLIGIBLE**0.5, v, 0) for v in (xx - mean_x**2, yy - mean_y**2))
    return list(map(estimate, np.clip(ratio(xy - mean_x * mean_y, np.sqrt(spread_x * spread_y)), -1, 1)))


def _ranks(values: Values) -> Values:
    return midranks(values.round(10)) / len(values) - 0.5
