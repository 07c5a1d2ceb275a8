"""The bootstrap over whole units, such as items or posts."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np

from evaluation.stats.basics import SIGNIFICANCE, Codes, Interval, Values

RESAMPLES = 2000
MOST_LOTS = 3000
DRAWN_AT_ONCE = 50_000  # few enough to stay in the processor's cache
AT_ONCE = 2_000_000  # weights in memory


@dataclass(frozen=True)
class Estimate:
    value: float | None
    ci: Interval | None


def in_lots(unit: Codes, most: int = MOST_LOTS) -> Codes:
    """More than `most` units, numbered without gaps, are dealt at random into that many lots.

    Resampling lots estimates the same variance as resampling units, at a cost that does not grow. Its error
    in an interval's width is about 1%, less than that of having only 2,000 resamples.
    """
    units = int(unit.max()) + 1
    return unit if units <= most else (np.random.default_rng(0).permutation(units) % most)[unit]


def drawn_counts(random: np.random.Generator, units: int, resamples: int) -> Values:
    """For each resample, how often it draws each unit."""
    picks = random.integers(units, size=(resamples, units))
    picks += units * np.arange(resamples)[:, None]
    return np.bincount(picks.ravel(), minlength=picks.size).reshape(picks.shape).astype(float)


def unit_weights(units: int, resamples: int = RESAMPLES, seed: int = 0) -> Iterator[Values]:
    """First the sample itself, then its resamples. The same seed pairs the systems that are compared."""
    yield np.ones(units)
    random = np.random.default_rng(seed)
    step = max(1, DRAWN_AT_ONCE // units)
    for start in range(0, resamples, step):
        yield from drawn_counts(random, units, min(step, resamples - start))


def resampled_sums(counts: Values, resamples: int = RESAMPLES, seed: int = 0) -> Values:
    """Sums `counts` over its first axis, the units, once for each of `unit_weights`."""
    return _weighted_sums(counts, unit_weights(len(counts), resamples, seed))


def half_sums(counts: Values, draws: int = RESAMPLES, seed: int = 0) -> Values:
    """Sums `counts` over all units, and then over random halves of them."""
    random, units = np.random.default_rng(seed), len(counts)
    halves = (random.integers(2, size=units, dtype=bool).astype(float) for _ in range(draws))
    return _weighted_sums(counts, chain([np.ones(units)], halves))


def _weighted_sums(counts: Values, weights: Iterator[Values]) -> Values:
    flat, sums = counts.reshape(len(counts), -1), []
    while block := list(islice(weights, max(1, AT_ONCE // len(counts)))):
        sums.append(np.array(block) @ flat)
    return np.concatenate(sums).reshape(-1, *counts.shape[1:])


def percentile_interval(draws: Values) -> Interval:
    low, high = np.quantile(draws, [SIGNIFICANCE / 2, 1 - SIGNIFICANCE / 2])
    return float(low), float(high)


def estimate(draws: Values) -> Estimate:
    """From a statistic's value for each of `unit_weights`, NaN where undefined."""
    if np.isnan(draws[0]):
        return Estimate(None, None)
    defined = draws[1:][~np.isnan(draws[1:])]
    return Estimate(float(draws[0]), percentile_interval(defined) if len(defined) else None)


def ratio(above: Values, below: Values) -> Values:
    """NaN where there is nothing to divide by."""
    shape = np.broadcast_shapes(np.shape(above), np.shape(below))
    quotient: Values = np.divide(above, below, out=np.full(shape, np.nan), where=below > 0)
    return quotient
