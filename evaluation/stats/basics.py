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


def distinct(values: NDArray[Any]) -> tuple[NDArray[Any], Codes]:
    """The sorted values that occur, and each one's place among them. Small whole numbers need no sort."""
    if len(values) and (low := values.min()) + _table_size(values) > values.max() and abs(low) < 2**50:
        keys = (values - low).astype(np.int64, copy=False)
        if values.dtype.kind != "f" or np.array_equal(keys + low, values):
            used = np.zeros(keys.max() + 1, dtype=bool)
            used[keys] = True
            found = np.flatnonzero(used)
            if len(found) < len(used):
                place = np.empty(len(used), dtype=np.int32)
                place[found] = np.arange(len(found))
                keys = place[keys].astype(np.int64)
            return (found + low).astype(values.dtype), keys
    return np.unique(values, return_inverse=True)


def _table_size(values: NDArray[Any]) -> int:
    """Up to which a table with a place for every possible value is quicker than a sort."""
    return 12 * len(values) + 1000


def combine(*columns: Codes) -> Codes:
    """One code per distinct combination of the columns: 0, 1, 2... in sorted order."""
    codes: Codes = columns[0].astype(np.int64, copy=False)
    for column in columns[1:]:
        size = int(column.max(initial=0)) + 1
        if int(codes.max(initial=0)) * size >= _table_size(codes):
            codes = distinct(codes)[1]
        codes = codes * size + column
    return distinct(codes)[1]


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
