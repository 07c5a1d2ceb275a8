"""Means and comparisons of scores."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from annotation.studies.spec import MOST_SUPPORTIVE
from evaluation.analysis.agreement import MAX_CATEGORIES
from evaluation.analysis.contrasts import (
    PAIRED,
    Contrast,
    Differences,
    Member,
    Unpaired,
    contrast_family,
    item_means,
)
from evaluation.analysis.judgments import Judgments, Rows
from evaluation.stats.basics import Interval
from evaluation.stats.crossed import crossed_test
from evaluation.stats.paired import EffectSizes, TTest, Wilcoxon, effect_sizes, t_test, wilcoxon
from evaluation.stats.unpaired import rank_sum, student_t


@dataclass(frozen=True)
class Mean:
    criterion: str
    system: str
    mean: float | None  # of item means, so that an item with more raters weighs no more
    ci: Interval | None
    n: int
    items: int
    one_rater: bool  # then the interval covers new items only
    reason: str | None
    distribution: dict[str, int]


@dataclass(frozen=True, kw_only=True)
class Comparison(EffectSizes, Contrast):
    wilcoxon: Wilcoxon  # signed ranks; unpaired, the rank sum
    unpaired_t: TTest | None


def scales(judgments: Judgments) -> list[str]:
    return [criterion for criterion in judgments.criteria if criterion != MOST_SUPPORTIVE]


def by_system(judgments: Judgments, rows: Rows) -> dict[str, Rows]:
    return {system: rows.where(rows.subject == code) for code, system in enumerate(judgments.systems)}


def paired(judgments: Judgments, a: Rows, b: Rows) -> tuple[Rows, Rows]:
    """The judgments where one rater scored both systems on one item, aligned."""
    keys = (rows.item * len(judgments.raters) + rows.rater for rows in (a, b))
    _, in_a, in_b = np.intersect1d(next(keys), next(keys), assume_unique=True, return_indices=True)
    return a.where(in_a), b.where(in_b)


def mean_scores(judgments: Judgments) -> list[Mean]:
    means = []
    for criterion in scales(judgments):
        scored = judgments.on(criterion)
        low, high = judgments.scales.get(criterion, (-np.inf, np.inf))
        discrete = len(np.unique(scored.value)) <= MAX_CATEGORIES
        for system, rows in by_system(judgments, scored).items():
            if not len(rows):
                continue
            test = crossed_test(rows.value, rows.item, rows.rater)
            spread = t_test(item_means(rows)) if test.raters == 1 else test
            counts = zip(*np.unique(rows.value, return_counts=True), strict=True) if discrete else ()
            means.append(
                Mean(
                    criterion=criterion,
                    system=system,
                    mean=test.estimate,
                    ci=spread.ci and (max(spread.ci[0], low), min(spread.ci[1], high)),
                    n=len(rows),
                    items=test.items,
                    one_rater=test.raters == 1,
                    reason=spread.reason,
                    distribution={f"{score:g}": int(count) for score, count in counts},
                )
            )
    return means


def score_family(judgments: Judgments) -> Iterator[tuple[Member, Rows, Rows]]:
    """Each pair of systems on each scale, with the two systems' scores that it rests on."""
    for criterion in scales(judgments):
        scores = by_system(judgments, judgments.on(criterion))
        for a, b in combinations(judgments.systems, 2):
            of_a, of_b = paired(judgments, scores[a], scores[b])
            if 2 * len(of_a) < min(len(scores[a]), len(scores[b])):
                yield Unpaired(criterion, a, b, (scores[a], scores[b])), scores[a], scores[b]
            else:
                apart = replace(of_a, value=of_a.value - of_b.value, length=of_a.length - of_b.length)
                yield Differences(criterion, a, b, apart), of_a, of_b


def compare_scores(judgments: Judgments, provisional: bool) -> list[Comparison]:
    family, comparisons = list(score_family(judgments)), []
    contrasts = contrast_family(judgments, [member for member, *_ in family], provisional)
    for contrast, (_, of_a, of_b) in zip(contrasts, family, strict=True):
        x, y = item_means(of_a), item_means(of_b)
        if contrast.design == PAIRED:
            sizes, ranks, student = effect_sizes(x, y), wilcoxon(x - y), None
        else:  # on single ratings, as papers with such a design report them
            sizes, ranks = effect_sizes(of_a.value, of_b.value, paired=False), rank_sum(x, y)
            student = student_t(of_a.value, of_b.value)
        comparisons.append(Comparison(**vars(contrast), **vars(sizes), wilcoxon=ranks, unpaired_t=student))
    return comparisons
