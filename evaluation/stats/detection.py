"""Precision, recall, F1 and average precision, with intervals from resampling whole posts."""

from dataclasses import dataclass

import numpy as np

from evaluation.stats.basics import Codes, Mask, Values
from evaluation.stats.resampling import RESAMPLES, Estimate, estimate, unit_weights

MEASURES = ("precision", "recall", "f1", "average_precision")


@dataclass(frozen=True)
class Guesses:
    """Parallel arrays, one entry per sentence and true labelling."""

    post: Codes
    truth: Mask
    chosen: Mask
    score: Values  # ranks the sentences, for average precision


def measure(guesses: Guesses, posts: int, resamples: int = RESAMPLES) -> Values:
    """A row for each of `unit_weights`, a column for each of MEASURES; NaN where undefined."""
    order = np.argsort(-guesses.score, kind="stable")
    post, truth, chosen = guesses.post[order], guesses.truth[order], guesses.chosen[order]
    thresholds = np.flatnonzero(np.diff(guesses.score[order], append=-np.inf))  # the end of each run of ties
    rows = []
    with np.errstate(invalid="ignore"):
        for weights in unit_weights(posts, resamples):
            weight = weights[post]
            true = weight * truth
            hits, picked, positive = true[chosen].sum(), weight[chosen].sum(), true.sum()
            found, seen = true.cumsum()[thresholds], weight.cumsum()[thresholds]
            area = np.nansum(np.diff(found, prepend=0) * found / seen)
            rows.append([hits / picked, hits / positive, 2 * hits / (picked + positive), area / positive])
    return np.array(rows)


def estimates(measured: Values) -> dict[str, Estimate]:
    """From `measure`, or from the difference of two."""
    return {name: estimate(draws) for name, draws in zip(MEASURES, measured.T, strict=True)}
