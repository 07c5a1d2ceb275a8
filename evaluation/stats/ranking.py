"""Intervals and paired tests for systems, from bootstrap draws that share their resampled items."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from evaluation.stats.basics import (
    MIN_ITEMS,
    NEGLIGIBLE,
    SIGNIFICANCE,
    Interval,
    Values,
    t_interval,
    t_p_value,
)
from evaluation.stats.resampling import estimate


@dataclass(frozen=True)
class Entry:
    """One system, or the mean of several runs of a method."""

    draws: Values  # its value, then its value in each resample
    runs: int = 1
    spread: float = 0.0  # the standard deviation between runs

    @classmethod
    def of_runs(cls, runs: Sequence[Values]) -> Entry:
        spread = np.std([run[0] for run in runs], ddof=1) if len(runs) > 1 else 0.0
        return cls(np.mean(runs, axis=0), len(runs), float(spread))

    @property
    def value(self) -> float | None:
        return None if np.isnan(self.draws[0]) else float(self.draws[0])

    def distance_to(self, target: Entry) -> Entry:
        return replace(self, draws=abs(self.draws - target.draws))

    def interval(self, items: int, limits: Interval = (-np.inf, np.inf)) -> Interval | None:
        """The percentile interval, with the seeds' own margin added to each side in quadrature."""
        value, bounds = self.value, estimate(self.draws).ci
        if value is None or bounds is None or items < 2:
            return None
        if not self.spread:
            return bounds
        margin = t_interval(0, self.spread / self.runs**0.5, self.runs - 1)[1]
        below, above = (math.hypot(bound - value, margin) for bound in bounds)
        return max(value - below, min(limits[0], value)), min(value + above, max(limits[1], value))


@dataclass(frozen=True)
class Difference:
    difference: float
    ci: Interval | None = None
    p: float | None = None
    reason: str | None = None


def swap_p(formula: Callable[[Values], Values], a: Values, b: Values) -> float:
    """How often two systems differ as much after trading half of their outputs. From `half_sums`."""
    moved = b[1:] - a[1:]
    observed = abs(formula(a[0]) - formula(b[0]))
    return float(np.mean(abs(formula(a[0] + moved) - formula(b[0] - moved)) >= observed * (1 - 1e-9)))


def difference(a: Entry, b: Entry, items: int, least_p: float = 0) -> Difference:
    """The difference over its bootstrap error, against Student's t. For two means it is the paired t-test.

    Counting draws instead would put a floor under p, and no pair in a large table could pass Holm's test.
    But t alone calls equal systems different in about a tenth of 50-item BLEU-4 tables, which rest on a few
    matched 4-grams, so callers give `swap_p` as `least_p`.
    """
    draws = a.draws - b.draws
    if items < MIN_ITEMS:
        return Difference(float(draws[0]), reason=f"fewer than {MIN_ITEMS} items")
    if (found := _error(draws, [a, b], items)) is None:
        return Difference(float(draws[0]), reason="no variation")
    value, (error, df) = float(draws[0]), found
    p = t_p_value(value / error, df)
    overruled = p < SIGNIFICANCE <= least_p  # and with it the interval, which rests on the same error
    return Difference(value, None if overruled else t_interval(value, error, df), max(p, least_p))


def _error(draws: Values, entries: Sequence[Entry], items: int) -> tuple[float, float] | None:
    """The standard error from items and from seeds, with Satterthwaite's degrees of freedom."""
    defined = draws[1:][~np.isnan(draws[1:])]
    parts = [(float(defined.var()) * items / (items - 1) if len(defined) else 0.0, items - 1)]
    parts += [(entry.spread**2 / entry.runs, entry.runs - 1) for entry in entries if entry.runs > 1]
    variance = sum(part for part, _ in parts)
    if variance <= NEGLIGIBLE * max(float(entry.draws[0]) ** 2 for entry in entries):
        return None
    return variance**0.5, variance**2 / sum(part**2 / df for part, df in parts)
