"""Two systems whose scores cannot be paired, since they have different items, different raters, or both."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from evaluation.stats.basics import NEGLIGIBLE, Codes, Values, combine, midranks
from evaluation.stats.crossed import ONE_RATER, Crossed, capped_df, cautious_df
from evaluation.stats.paired import TTest, Wilcoxon, pooled_variance


@dataclass(frozen=True)
class Scores:
    """One system's."""

    value: Values
    item: Codes
    rater: Codes

    @property
    def weights(self) -> Values:
        """Every item weighs the same, and all together 1."""
        sizes = np.bincount(item := combine(self.item))
        return 1 / (len(sizes) * sizes[item])

    @property
    def rater_df(self) -> float:
        return float(1 / np.sum(np.bincount(self.rater, self.weights) ** 2) - 1)


def _jackknife(a: Scores, b: Scores, of_a: Codes, of_b: Codes) -> float:
    """The variance of the difference, from leaving out one cluster at a time. A cluster can span both."""
    cluster = combine(np.concatenate([of_a, of_b]))
    count, shifts = int(cluster.max()) + 1, []
    for side, own in ((a, cluster[: len(of_a)]), (b, cluster[len(of_a) :])):
        weights = side.weights
        deviations = weights * (side.value - weights @ side.value)
        shifts.append(np.bincount(own, deviations, count) / (1 - np.bincount(own, weights, count)))
    return float(np.sum((shifts[0] - shifts[1]) ** 2)) * (count - 1) / count


def _sizes(a: Scores, b: Scores) -> tuple[float, int]:
    """The difference between the means of item means, and the items of the system that has fewer."""
    return float(a.weights @ a.value - b.weights @ b.value), min(len(np.unique(s.item)) for s in (a, b))


def clustered_test(a: Scores, b: Scores) -> Crossed:
    """The crossed test's counterpart: a jackknife over items and over raters, with the same kind of df."""
    estimate, items = _sizes(a, b)
    test = Crossed(estimate, items, len(np.union1d(a.rater, b.rater)), len(a.value) + len(b.value))
    if items < 2 or any(len(np.unique(side.rater)) < 2 for side in (a, b)):
        return replace(test, reason="only one item" if items < 2 else ONE_RATER)
    by_items, by_raters = _jackknife(a, b, a.item, b.item), _jackknife(a, b, a.rater, b.rater)
    cells = combine(np.concatenate([a.item, b.item]), np.concatenate([a.rater, b.rater]))
    # Both jackknives hold each single judgment's own share.
    variance = by_items + max(0.0, by_raters - _jackknife(a, b, *np.split(cells, [len(a.value)])))
    if variance <= NEGLIGIBLE * float(np.mean(a.value**2) + np.mean(b.value**2)):
        return replace(test, reason="no variation")
    rater_df = min(a.rater_df, b.rater_df)
    df = min(cautious_df(variance, by_items, items, by_raters, rater_df), len(np.union1d(a.item, b.item)) - 1)
    # Without the cap for few raters, three gave 6.3% false positives in simulation.
    return test.tested(variance, capped_df(df, rater_df), rater_df=rater_df)


def by_items_test(a: Scores, b: Scores) -> TTest:
    """For the raters at hand. If each system had its own, their leniency would pass for a difference."""
    estimate, items = _sizes(a, b)
    if items < 2 or not np.array_equal(np.unique(a.rater), np.unique(b.rater)):
        return TTest(reason="fewer than two items" if items < 2 else "the systems had different raters")
    return TTest.of(estimate, _jackknife(a, b, a.item, b.item) ** 0.5, items - 1)


def student_t(x: Values, y: Values) -> TTest:
    """Student's test for independent samples. It takes every rating for an independent one."""
    if min(len(x), len(y)) < 2:
        return TTest(reason="fewer than two ratings")
    error = (pooled_variance(x, y) * (1 / len(x) + 1 / len(y))) ** 0.5
    return TTest.of(float(x.mean() - y.mean()), error, len(x) + len(y) - 2)


def rank_sum(x: Values, y: Values) -> Wilcoxon:
    """Mann-Whitney: midranks, tie-corrected normal approximation, no continuity term."""
    ranks = midranks(np.concatenate([x, y]).round(10))
    if not (spread := ranks.var(ddof=1)):
        return Wilcoxon(reason="no variation")
    z = np.sum(ranks[: len(x)] - ranks.mean()) / np.sqrt(spread * len(x) * len(y) / len(ranks))
    return Wilcoxon(float(2 * special.ndtr(-abs(z))))
