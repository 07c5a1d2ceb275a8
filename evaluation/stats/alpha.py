"""Krippendorff's alpha, with an interval from resampling whole items.

Coincidences are kept sparse and per item. A resample is then a weighted sum of rows, and memory follows the
pairs of values that occur rather than items x values x values, so continuous scales work too.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy import sparse

from evaluation.stats.basics import Codes, Interval, Values, combine, distinct
from evaluation.stats.resampling import MOST_LOTS, RESAMPLES, drawn_counts, in_lots, percentile_interval

Level = Literal["nominal", "ordinal", "interval"]

MAX_UNDEFINED_SHARE = 0.05
CELLS_PER_CHUNK = 500_000  # a chunk's arrays stay in the processor's cache


@dataclass(frozen=True)
class Alpha:
    level: Level
    units: int
    items: int
    alpha: float | None = None
    ci: Interval | None = None
    raw_agreement: float | None = None
    undefined_resamples: int = 0
    reason: str | None = None
    ci_reason: str | None = None


@dataclass(frozen=True)
class Coincidences:
    """Per group (an item, or a pair of raters): how often each value occurs, and each two disagree."""

    level: Level
    domain: Values
    totals: Any  # sparse, groups x values
    disagreements: Any  # sparse, groups x pairs of different values; each pair counted in one direction
    low: Codes
    high: Codes

    @classmethod
    def build(
        cls, level: Level, domain: Values, totals: Any, group: Codes, x: Codes, y: Codes, weight: Values
    ) -> Coincidences:
        """`weight` is what the two different values `x` and `y` add to the coincidences of `group`."""
        keys, pair = np.unique(np.minimum(x, y) * len(domain) + np.maximum(x, y), return_inverse=True)
        disagreements = sparse.csr_array((weight, (group, pair)), shape=(totals.shape[0], len(keys)))
        return cls(level, domain, totals, disagreements, *np.divmod(keys, len(domain)))

    def chunks(self, rows: int, width: int = 0) -> Iterator[slice]:
        step = max(1, CELLS_PER_CHUNK // max(width, len(self.domain), len(self.low)))
        return (slice(start, min(start + step, rows)) for start in range(0, rows, step))

    def weighted(self, weights: Values) -> Values:
        """Alpha of the groups pooled under each row of weights."""
        return self.alphas(weights @ self.totals, weights @ self.disagreements)

    def by_group(self) -> Values:
        return np.concatenate(
            [
                self.alphas(self.totals[rows].toarray(), self.disagreements[rows].toarray())
                for rows in self.chunks(self.totals.shape[0])
            ]
        )

    def alphas(self, totals: Values, disagreements: Values) -> Values:
        """One alpha per row; NaN where a row has a single value."""
        n = totals.sum(axis=1)
        if self.level == "nominal":
            observed = disagreements.sum(axis=1)
            expected = (n**2 - np.sum(totals**2, axis=1)) / 2
        else:
            # The ordinal distance is the interval distance between midranks.
            places = totals.cumsum(axis=1) - totals / 2 if self.level == "ordinal" else self.domain[None, :]
            observed = np.sum(disagreements * (places[:, self.low] - places[:, self.high]) ** 2, axis=1)
            centre = np.sum(totals * places, axis=1) / n
            expected = n * np.sum(totals * (places - centre[:, None]) ** 2, axis=1)
        varied = np.count_nonzero(totals, axis=1) > 1
        alphas: Values = 1 - (n - 1) * observed / np.where(varied, expected, np.nan)
        return alphas


def krippendorff_alpha(
    values: Values,
    unit: Codes,
    item: Codes,
    level: Level,
    resamples: int = RESAMPLES,
    seed: int = 0,
    most_lots: int = MOST_LOTS,
) -> Alpha:
    """Alpha of one value per unit and rater. Units lie within items, which are what is resampled."""
    unit = combine(unit)
    pairable = np.bincount(unit)[unit] > 1
    if not pairable.any():
        return Alpha(level, 0, 0, reason="nothing was judged by two raters")
    unit, item = combine(unit[pairable]), combine(item[pairable])
    domain, value = distinct(values[pairable])
    sizes = np.bincount(unit)
    units, items, lot = len(sizes), int(item.max()) + 1, in_lots(item, most_lots)

    ones = np.ones(len(value))
    counts = sparse.csr_array((ones, (unit, value)))
    raw = float(np.mean(((counts * counts).sum(axis=1) - sizes) / (sizes * (sizes - 1))))
    if units < 2 or len(domain) < 2:
        reason = "no variation" if len(domain) < 2 else "only one unit was judged by two raters"
        return Alpha(level, units, items, raw_agreement=raw, reason=reason)

    # Row (lot, value) of this product holds that value's coincidences with every value within the lot.
    cells, cell = distinct(lot * len(domain) + value)
    within = (sparse.csr_array((1 / (sizes[unit] - 1), (cell, unit))) @ counts).tocoo()
    group, first = np.divmod(cells[within.row], len(domain))
    once = first < within.col
    totals = sparse.csr_array((ones, (lot, value)))
    table = Coincidences.build(
        level, domain, totals, group[once], first[once], within.col[once], within.data[once]
    )
    alpha = float(table.weighted(np.ones((1, totals.shape[0])))[0])
    if items < 2:
        return Alpha(level, units, items, alpha, raw_agreement=raw, ci_reason="only one item")

    draws = _resample(table, totals.shape[0], resamples, seed)
    undefined = int(np.isnan(draws).sum())
    if undefined > MAX_UNDEFINED_SHARE * resamples:
        reason = f"{undefined} of {resamples} resamples had no variation"
        return Alpha(level, units, items, alpha, None, raw, undefined, ci_reason=reason)
    return Alpha(level, units, items, alpha, percentile_interval(draws[~np.isnan(draws)]), raw, undefined)


def leave_one_out(
    values: Values, unit: Codes, rater: Codes, raters: int, level: Level
) -> tuple[float, Values]:
    """Alpha with everyone, and without each rater; NaN where undefined. For scales of a few points.

    Leaving a rater out changes only their own units' coincidences, so all raters together cost one pass.
    """
    domain, value = distinct(values)
    counts = np.zeros((unit.max(initial=0) + 1, len(domain)))
    np.add.at(counts, (unit, value), 1)
    sizes, (low, high) = counts.sum(axis=1), np.triu_indices(len(domain), 1)

    def column(of: Callable[[Callable[[int], Values], Values], Values]) -> Values:
        """A sum over units: with everyone, then without each rater. `of` gets counts by value, and sizes."""
        whole = of(lambda v: counts[:, v], sizes)
        change = of(lambda v: counts[unit, v] - (value == v), sizes[unit] - 1) - whole[unit]
        return np.concatenate([[0], np.bincount(rater, change, raters)]) + whole.sum()  # type: ignore[no-any-return]

    def total(v: int) -> Values:
        return column(lambda count, size: count(v) * (size > 1))

    def disagreement(x: int, y: int) -> Values:
        return column(lambda count, size: count(x) * count(y) / np.maximum(size - 1, 1))

    if len(domain) < 2:
        return np.nan, np.full(raters, np.nan)
    totals = np.stack([total(v) for v in range(len(domain))], 1)
    disagreements = np.stack([disagreement(int(x), int(y)) for x, y in zip(low, high, strict=True)], 1)
    with np.errstate(invalid="ignore", divide="ignore"):  # nothing pairable is left without some raters
        alphas = Coincidences(level, domain, None, None, low, high).alphas(totals, disagreements)
    return float(alphas[0]), alphas[1:]


def _resample(table: Coincidences, items: int, resamples: int, seed: int) -> Values:
    random = np.random.default_rng(seed)
    draws = np.empty(resamples)
    for rows in table.chunks(resamples, items):
        draws[rows] = table.weighted(drawn_counts(random, items, rows.stop - rows.start))
    return draws
