"""Accuracy and macro-F1, with intervals from resampling whole groups of examples."""

from dataclasses import dataclass

import numpy as np

from evaluation.stats.basics import Codes
from evaluation.stats.resampling import Estimate, estimate, ratio, resampled_sums


@dataclass(frozen=True)
class Quality:
    accuracy: Estimate
    macro_f1: Estimate  # over the labels that are true or predicted at least once
    f1: list[float | None]  # by label


def quality(group: Codes, truth: Codes, predicted: Codes, labels: int) -> Quality:
    counts = np.zeros((group.max() + 1, 3, labels))
    every = np.ones(len(truth), bool)
    for kind, (label, amount) in enumerate([(truth, truth == predicted), (truth, every), (predicted, every)]):
        np.add.at(counts[:, kind], (group, label), amount)
    hits, true, chosen = resampled_sums(counts).transpose(1, 0, 2)
    f1 = ratio(2 * hits, true + chosen)
    by_label = [None if np.isnan(value) else float(value) for value in f1[0]]
    # A label that a resample lacks keeps its F1. Dropping it would raise the mean: rare labels do worst.
    return Quality(
        estimate(hits.sum(1) / true.sum(1)),
        estimate(np.nanmean(np.where(np.isnan(f1), f1[0], f1), axis=1)),
        by_label,
    )
