"""Precision, recall, F1 and average precision, with intervals from resampling whole posts."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from evaluation.stats.alpha import RESAMPLES
from evaluation.stats.basics import SIGNIFICANCE, Codes, Interval, Mask, Values

MEASURES = ("precision", "recall", "f1", "average_precision")


@dataclass(frozen=True)
class Estimate:
    value: float | None
    ci: Interval | None


@dataclass(frozen=True)
class Guesses:
    """Parallel arrays, one entry per sentence and true labelling."""

    post: Codes
    truth: Mask
    chosen: Mask
    score: Values  # ranks the sentences, for average precision


def post_weights(posts: int, resamples: int = RESAMPLES, seed: int = 0) -> Iterator[Values]:
    """First the sample itself, then its resamples. The same seed pairs the systems that are compared."""
    yield np.ones(posts)
    random = np.random.default_rng(seed)
    for _ in range(resamples):
        yield np.bincount(random.integers(posts, size=posts), minlength=posts).astype(float)


def measure(guesses: Guesses, posts: int, resamples: int = RESAMPLES) -> Values:
    """A row for each of `post_weights`, a column for each of MEASURES; NaN where undefined."""
    order = np.argsort(-guesses.score, kind="stable")
    post, truth, chosen = guesses.post[order], guesses.truth[order], guesses.chosen[order]
    thresholds = np.flatnonzero(np.diff(guesses.score[order], append=-np.inf))  # the end of each run of ties
    rows = []
    with np.errstate(invalid="ignore"):
        for weights in post_weights(posts, resamples):
            weight = weights[post]
            true = weight * truth
            hits, picked, positive = true[chosen].sum(), weight[chosen].sum(), true.sum()
            found, seen = true.cumsum()[thresholds], weight.cumsum()[thresholds]
            area = np.nansum(np.diff(found, prepend=0) * found / seen)
            rows.append([hits / picked, hits / positive, 2 * hits / (picked + positive), area / positive])
    return np.array(rows)


def estimates(measured: Values) -> dict[str, Estimate]:
    """From `measure`, or from the difference of two."""
    result = {}
    for name, (value, *draws) in zip(MEASURES, measured.T, strict=True):
        defined = np.array(draws)[~np.isnan(draws)]
        if np.isnan(value) or not len(defined):
            result[name] = Estimate(None if np.isnan(value) else float(value), None)
        else:
            low, high = np.quantile(defined, [SIGNIFICANCE / 2, 1 - SIGNIFICANCE / 2])
            result[name] = Estimate(float(value), (float(low), float(high)))
    return result
