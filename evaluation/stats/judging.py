"""Whether a model can stand in for raters, and means that use its scores without trusting them."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import special

from evaluation.stats.basics import (
    SIGNIFICANCE,
    Codes,
    Interval,
    Values,
    combine,
    distinct,
    group_means,
    sample_variance,
    t_interval,
)
from evaluation.stats.paired import t_test

MIN_RATERS, MIN_SHARED = 3, 30


@dataclass(frozen=True)
class AltTest:
    epsilon: float
    passed: bool | None = None
    winning_rate: float | None = None  # the share of raters whom the judge could replace
    advantage: float | None = None  # how often it is at least as close to the others, averaged over raters
    p: dict[Any, float] = field(default_factory=dict)  # by rater, after Benjamini-Yekutieli
    reason: str | None = None


@dataclass(frozen=True)
class Powered:
    items: int
    judge_only: int
    people: float | None = None
    people_ci: Interval | None = None
    judge: float | None = None
    estimate: float | None = None
    ci: Interval | None = None
    weight: float | None = None  # λ: 0 ignores the judge
    reason: str | None = None


def _yekutieli(p: Values) -> Values:
    order, ranks = np.argsort(p), np.arange(1, len(p) + 1)
    scaled = p[order] * len(p) * np.sum(1 / ranks) / ranks
    return np.asarray(np.minimum(1, np.minimum.accumulate(scaled[::-1])[::-1])[np.argsort(order)])


def _lead(values: Values, judged: Values, unit: Codes, nominal: bool) -> Values:
    """For each judgment: above 0 if it is closer than the judge to the unit's other raters."""
    if not nominal:  # the smaller RMSE against the others is the smaller distance to their mean
        others = (np.bincount(unit, values)[unit] - values) / (np.bincount(unit)[unit] - 1)
        return (np.abs(judged - others) - np.abs(values - others)).round(10)
    same = combine(unit, distinct(values)[1])
    with_judge = np.bincount(unit, values == judged)[unit] - (values == judged)
    return np.asarray(np.bincount(same)[same] - 1 - with_judge)


def alt_test(
    values: Values, judged: Values, unit: Codes, item: Codes, rater: Codes, nominal: bool, epsilon: float
) -> AltTest:
    """Calderon et al.'s alternative-annotator test. `judged` is the judge's answer beside each judgment.

    An item's units are averaged first, since they are not independent.
    """
    unit = combine(unit)
    shared = np.bincount(unit)[unit] > 1
    lead, item, rater = (
        _lead(values[shared], judged[shared], combine(unit[shared]), nominal),
        item[shared],
        rater[shared],
    )
    p, advantages = {}, []
    for code in np.unique(rater).tolist():
        own = rater == code
        if len(z := group_means(combine(item[own]), np.sign(lead[own]))) >= MIN_SHARED:
            test = t_test(z - epsilon)
            p[code] = float(z.mean() >= epsilon if test.t is None else special.stdtr(len(z) - 1, test.t))
            advantages.append(np.mean(lead[own] <= 0))
    if len(p) < MIN_RATERS:
        needs = f"{MIN_RATERS} raters who each share {MIN_SHARED} items with others"
        return AltTest(epsilon, reason=f"it needs {needs}, and has {len(p)}")
    adjusted = _yekutieli(np.array(list(p.values())))
    rate = float(np.mean(adjusted < SIGNIFICANCE))
    by_rater = dict(zip(p, adjusted.tolist(), strict=True))
    return AltTest(epsilon, rate >= 0.5, rate, float(np.mean(advantages)), by_rater)


def prediction_powered(people: Values, judged: Values, judge_only: Values) -> Powered:
    """The mean of `people`, corrected by how the judge's scores of those items differ from its other ones."""
    n, unrated = len(people), len(judge_only)
    if n < 2:
        return Powered(n, unrated, reason="fewer than two items have both")
    alone = float(people.mean()), t_test(people).ci, float(np.concatenate([judged, judge_only]).mean())
    if unrated < 2:
        return Powered(n, unrated, *alone, reason="the judge rated no further items")
    spread = (1 + n / unrated) * sample_variance(judged)
    weight = float(np.clip(np.cov(people, judged)[0, 1] / spread, 0, 1)) if spread else 0.0
    estimate = float(people.mean() + weight * (judge_only.mean() - judged.mean()))
    variance = (
        sample_variance(people - weight * judged) / n + weight**2 * sample_variance(judge_only) / unrated
    )
    ci = t_interval(estimate, variance**0.5, n - 1) if variance else None
    return Powered(n, unrated, *alone, estimate, ci, weight)
