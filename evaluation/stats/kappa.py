"""Agreement of each pair of raters, and Fleiss' kappa."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from evaluation.stats.alpha import Coincidences, Level
from evaluation.stats.basics import Codes, Values, combine, distinct


@dataclass(frozen=True)
class RaterPair:
    raters: tuple[int, int]
    units: int
    raw_agreement: float
    alpha: float | None = None
    kappa: float | None = None
    weighted_kappa: float | None = None  # linear weights; None for nominal values
    reason: str | None = None


@dataclass(frozen=True)
class Fleiss:
    kappa: float | None = None
    reason: str | None = None


def rater_pairs(values: Values, unit: Codes, rater: Codes, level: Level) -> list[RaterPair]:
    """Alpha and Cohen's kappa for every two raters, on the units that they share."""
    domain, value = distinct(values)
    size = len(domain)
    answers, answer = distinct(rater * size + value)
    given = sparse.csr_array((np.ones(len(value)), (combine(unit), answer)))
    together = (given.T @ given).tocoo()  # every pair's confusion matrix at once
    (first, x), (second, y) = np.divmod(answers[together.row], size), np.divmod(answers[together.col], size)
    keep = first < second
    if not keep.any():
        return []
    first, second, x, y, count = first[keep], second[keep], x[keep], y[keep], together.data[keep]

    pair = combine(first, second)
    units = np.bincount(pair, count)
    of_first, of_second = (sparse.csr_array((count, (pair, v)), shape=(len(units), size)) for v in (x, y))
    differ = x != y
    table = Coincidences.build(
        level, domain, of_first + of_second, pair[differ], x[differ], y[differ], count[differ]
    )
    alphas = table.by_group()
    raw = np.bincount(pair, count * ~differ) / units
    chance = (of_first * of_second).sum(axis=1) / units**2
    distance = np.bincount(pair, count * np.abs(domain[x] - domain[y])) / units
    chance_distance = np.empty(len(units))
    for rows in table.chunks(len(units)):
        # Two independent scores are apart by a gap of the scale when it has one below and one above it.
        f, s = (m[rows].toarray().cumsum(axis=1)[:, :-1] / units[rows, None] for m in (of_first, of_second))
        chance_distance[rows] = (f * (1 - s) + s * (1 - f)) @ np.diff(domain)

    pairs = []
    for index, row in enumerate(np.unique(pair, return_index=True)[1]):
        shared = (int(first[row]), int(second[row])), int(units[index]), float(raw[index])
        if np.isnan(alphas[index]) or units[index] < 2:
            pairs.append(RaterPair(*shared, reason="no variation" if units[index] > 1 else "one shared unit"))
            continue
        kappa = float((raw[index] - chance[index]) / (1 - chance[index]))
        weighted = None if level == "nominal" else float(1 - distance[index] / chance_distance[index])
        pairs.append(RaterPair(*shared, float(alphas[index]), kappa, weighted))
    return pairs


def fleiss_kappa(values: Values, unit: Codes) -> Fleiss:
    unit = combine(unit)
    sizes = np.bincount(unit)
    if sizes.min() != sizes.max():
        return Fleiss(reason="the number of raters varies")
    if sizes[0] < 2:
        return Fleiss(reason="nothing was judged by two raters")
    value = distinct(values)[1]
    if not value.any():
        return Fleiss(reason="no variation")
    same = np.bincount(combine(unit, value))
    observed = np.sum(same * (same - 1)) / np.sum(sizes * (sizes - 1))
    chance = np.sum((np.bincount(value) / len(value)) ** 2)
    return Fleiss(float((observed - chance) / (1 - chance)))


def positive_agreement(marked: Values, unit: Codes) -> float | None:
    """2|A and B| / (|A| + |B|) for 0/1 values, pooled over all pairs of raters. None without marks."""
    unit = combine(unit)
    marks = np.bincount(unit, marked)
    possible = np.sum(marks * (np.bincount(unit) - 1))
    return float(np.sum(marks * (marks - 1)) / possible) if possible else None
