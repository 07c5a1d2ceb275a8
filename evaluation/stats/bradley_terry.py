"""Davidson's Bradley-Terry model with ties. Its intervals resample items and raters independently."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from evaluation.stats.basics import SIGNIFICANCE, Codes, Interval, Mask, Values, combine, distinct
from evaluation.stats.resampling import AT_ONCE, drawn_counts, in_lots, percentile_interval

RESAMPLES = 1000
MAX_STEPS, TOLERANCE = 200, 1e-7
DENSE = 0.05  # the share of filled cells from which a full matrix multiplies faster


@dataclass(frozen=True)
class Strength:
    strength: float  # log π; those of all systems sum to 0
    ci: Interval
    rank: int  # from 1; equal systems share the better
    rank_ci: tuple[int, int]


@dataclass(frozen=True)
class Fit:
    strengths: list[Strength]
    tie_parameter: float | None = None
    smoothed: bool = False  # half a win was added each way, since some systems never lost to the rest
    reason: str | None = None


def _all_reach_all(edges: Mask) -> Mask:
    """For each of a stack of graphs."""
    reach = (edges | np.eye(edges.shape[-1], dtype=bool)).astype(np.float32)
    for _ in range(edges.shape[-1].bit_length()):
        reach = np.minimum(reach @ reach, 1)
    return np.asarray(reach.all(axis=(1, 2)))


def _fit(wins: Values, ties: Values) -> tuple[Values, Values]:
    """Log strengths and tie parameters of a stack of tables, by Newton's method in those and log tau.

    Davidson's own fixed point takes thousands of steps where most judgments are ties.
    """
    games, size = wins + wins.swapaxes(1, 2) + ties, wins.shape[1]
    lead, tied = (wins.sum(axis=2) - wins.sum(axis=1)) / 2, ties.sum(axis=(1, 2)) / 2
    logs, tau = np.zeros(lead.shape), 2 * tied / wins.sum(axis=(1, 2))
    information, own = np.zeros((len(wins), size + 1, size + 1)), np.arange(size)
    for _ in range(MAX_STEPS):
        ratio = np.exp(np.where(games > 0, logs[:, :, None] - logs[:, None, :], 0) / 2)
        total = ratio + 1 / ratio + tau[:, None, None]
        mean, tie = (ratio - 1 / ratio) / 2 / total, tau[:, None, None] / total  # a win counts a half
        variance = games * ((1 - tie) / 4 - mean**2)
        information[:, :size, :size] = 1 - variance  # the 1 holds the sum of the logs at 0
        information[:, own, own] += variance.sum(axis=2)
        information[:, size, :size] = information[:, :size, size] = -(games * mean * tie).sum(axis=2)
        information[:, size, size] = (games * tie * (1 - tie)).sum(axis=(1, 2)) / 2 + (tau == 0)
        slope = np.c_[lead - (games * mean).sum(axis=2), tied - (games * tie).sum(axis=(1, 2)) / 2]
        step = np.linalg.solve(information, slope[:, :, None])[:, :, 0]
        apart = (step[:, :size, None] - step[:, None, :size]) * (games > 0)
        longest = np.maximum(apart.max(axis=(1, 2)), np.abs(step[:, size]))
        step /= np.maximum(longest, 1)[:, None]  # a longer one could overshoot
        logs, tau = logs + step[:, :size], tau * np.exp(step[:, size])
        if longest.max() < TOLERANCE:
            break
    return logs, tau


def _counts(cell: Codes, cells: int, item: Codes, rater: Codes, resamples: int) -> Values:
    """Judgments by cell: in the sample, and then in each resample (Owen's pigeonhole bootstrap)."""
    item, rater = in_lots(combine(item)), combine(rater)
    items, raters, random = int(item.max()) + 1, int(rater.max()) + 1, np.random.default_rng(0)
    keys, key = distinct(cell * raters + rater)
    by_item = sparse.csr_array((np.ones(len(key), np.float32), (key, item)))  # exact to 16 million
    if by_item.nnz > DENSE * len(keys) * items:
        by_item = by_item.toarray()
    by_cell = sparse.csr_array(
        (np.ones(len(keys)), (keys // raters, np.arange(len(keys)))), (cells, len(keys))
    )
    found, step = [np.bincount(cell, minlength=cells)[None]], max(1, AT_ONCE // max(items, len(keys)))
    for start in range(0, resamples, step):
        of_items, of_raters = (drawn_counts(random, n, min(step, resamples - start)) for n in (items, raters))
        found.append((by_cell @ ((by_item @ of_items.T.astype(np.float32)) * of_raters.T[keys % raters])).T)
    return np.concatenate(found).astype(float)


def bradley_terry(
    a: Codes, b: Codes, outcome: Values, item: Codes, rater: Codes, resamples: int = RESAMPLES
) -> Fit:
    """`outcome` is 1 where `a` won, -1 where `b` did, and 0 for a tie. Systems are numbered without gaps."""
    size = int(max(a.max(), b.max())) + 1
    cell = ((outcome == 0) * size + np.where(outcome < 0, b, a)) * size + np.where(outcome < 0, a, b)
    wins, ties = _counts(cell, 2 * size**2, item, rater, resamples).reshape(-1, 2, size, size).swapaxes(0, 1)
    ties = ties + ties.swapaxes(1, 2)
    compared = wins[0] + wins[0].T + ties[0] > 0
    if not _all_reach_all(compared[None])[0]:
        return Fit([], reason="some systems were never compared with the others, even indirectly")
    smoothed = ~_all_reach_all(wins > 0)
    logs, tau = _fit(wins + smoothed[:, None, None] * compared / 2, ties)
    ranks = 1 + (logs[:, None, :] > logs[:, :, None] + 10 * TOLERANCE).sum(axis=2)
    best = np.quantile(ranks[1:], SIGNIFICANCE / 2, axis=0, method="lower")
    worst = np.quantile(ranks[1:], 1 - SIGNIFICANCE / 2, axis=0, method="higher")
    strengths = [
        Strength(float(logs[0, n]), percentile_interval(logs[1:, n]), rank, (min(rank, low), max(rank, high)))
        for n, (rank, low, high) in enumerate(np.array([ranks[0], best, worst]).T.tolist())
    ]
    return Fit(strengths, float(tau[0]), bool(smoothed[0]))
