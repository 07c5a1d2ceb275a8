"""Array types, grouping and distributions that the other modules share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

Codes = NDArray[np.integer[Any]]
Values = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]
Interval = tuple[float, float]

SIGNIFICANCE = 0.05
MIN_ITEMS = 20  # for any verdict
# A variance below this share of the squared data is rounding error.
NEGLIGIBLE = 1e-20


def combine(*columns: Codes) -> Codes:
    """One code per distinct combination of the columns: 0, 1, 2... in sorted order."""
    codes = np.zeros(len(columns[0]), dtype=np.int64)
    for column in columns:
        codes = np.unique(codes * (column.max(initial=0) + 1) + column, return_inverse=True)[1]
    return codes


def group_means(groups: Codes, values: Values) -> Values:
    """The mean of each group, for groups numbered without gaps."""
    return np.bincount(groups, values) / np.bincount(groups)


def midranks(values: Values) -> Values:
    """From 1, with ties sharing their mean. Importing scipy.stats for it would add half a second."""
    _, size, ties = np.unique(values, return_inverse=True, return_counts=True)
    ranks: Values = (ties.cumsum() - (ties - 1) / 2)[size]
    return ranks


def sample_variance(values: Values) -> float:
    """Exactly 0 for values that differ by rounding only, which would otherwise give t near 1e16."""
    variance = float(values.var(ddof=1))
    return variance if variance > NEGLIGIBLE * float(np.mean(values**2)) else 0.0


def t_p_value(t: float, df: float) -> float:
    return float(2 * special.stdtr(df, -abs(t)))


def t_interval(estimate: float, error: float, df: float, level: float = SIGNIFICANCE) -> Interval:
    margin = float(special.stdtrit(df, 1 - level / 2)) * error
    return estimate - margin, estimate + margin
