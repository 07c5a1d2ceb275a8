"""Spearman's correlation, with an interval from resampling whole items."""

import numpy as np

from evaluation.stats.basics import NEGLIGIBLE, Codes, Values, combine, midranks
from evaluation.stats.resampling import Estimate, estimate, in_lots, ratio, resampled_sums


def spearman(item: Codes, x: Values, y: Values) -> Estimate:
    """Resamples keep the whole sample's ranks, which makes each a weighted sum."""
    if len(x) < 2:
        return Estimate(None, None)
    x, y = (midranks(values.round(10)) / len(values) - 0.5 for values in (x, y))
    item = in_lots(combine(item))
    moments = np.stack([np.bincount(item, part) for part in (np.ones(len(x)), x, y, x * x, y * y, x * y)], 1)
    sums = resampled_sums(moments.astype(float))
    mean_x, mean_y, xx, yy, xy = (sums[:, 1:] / sums[:, :1]).T
    spread_x, spread_y = (np.where(v > NEGLIGIBLE**0.5, v, 0) for v in (xx - mean_x**2, yy - mean_y**2))
    return estimate(np.clip(ratio(xy - mean_x * mean_y, np.sqrt(spread_x * spread_y)), -1, 1))
