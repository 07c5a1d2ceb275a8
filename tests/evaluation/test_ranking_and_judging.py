"""Unpaired tests, rankings, the ICC and the judges' statistics, against other implementations."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import optimize, stats
from statsmodels.stats.multitest import multipletests

from evaluation.stats.bradley_terry import bradley_terry
from evaluation.stats.icc import intraclass
from evaluation.stats.judging import alt_test, prediction_powered
from evaluation.stats.paired import effect_sizes
from evaluation.stats.unpaired import Scores, by_items_test, clustered_test, rank_sum, student_t

near = pytest.approx


def test_students_t_and_the_rank_sum_are_scipys():
    x, y = (np.random.default_rng(n).integers(1, 6, n).astype(float) for n in (31, 44))
    found, expected = student_t(x, y), stats.ttest_ind(x, y)
    assert (found.t, found.df, found.p) == near((expected.statistic, 73, expected.pvalue))
    assert effect_sizes(x, y, paired=False).d_pooled == near(found.t * (1 / 31 + 1 / 44) ** 0.5)
    assert rank_sum(x, y).p == near(stats.mannwhitneyu(x, y, use_continuity=False).pvalue)


@pytest.mark.parametrize("shared", ["items", "raters"])
def test_the_unpaired_error_is_a_two_way_clustered_regressions(shared):
    """With many clusters of one size, the jackknife and the sandwich agree."""
    random, system = np.random.default_rng(0), np.repeat([0, 1], 3000)
    item = np.tile(np.arange(3000) // 2, 2) + 1500 * system * (shared == "raters")
    rater = np.tile(np.arange(3000) % 150, 2) + 150 * system * (shared == "items")
    value = (
        random.normal(size=3000)[item]
        + random.normal(size=(300, 2))[rater, system]
        + random.normal(size=6000)
    )
    a, b = (Scores(value[system == n], item[system == n], rater[system == n]) for n in (1, 0))
    fit = sm.OLS(value, sm.add_constant(system)).fit(
        cov_type="cluster", cov_kwds={"groups": np.c_[item, rater]}
    )
    found = clustered_test(a, b)
    assert (found.estimate, found.error) == (near(fit.params[1]), near(fit.bse[1], rel=0.02))
    assert (by_items_test(a, b).p is None) == (shared == "items")


def test_one_rater_for_a_system_gives_no_unpaired_test():
    values, items = np.arange(30.0) % 5, np.arange(30)
    found = clustered_test(Scores(values, items, items * 0), Scores(values + 1, items, items % 3 + 1))
    assert (found.estimate, found.p, found.reason) == (near(-1), None, "only one rater")


def games(table):
    """From (a, b): (wins, losses, ties). Every judgment has an item of its own, among ten raters."""
    rows = [
        (*pair, way)
        for pair, own in table.items()
        for way, n in zip((1, -1, 0), own, strict=True)
        for _ in range(n)
    ]
    a, b, outcome = np.array(rows).T
    return bradley_terry(a, b, outcome.astype(float), np.arange(len(rows)), np.arange(len(rows)) % 10, 200)


def test_the_worked_davidson_example():
    fit = games({(0, 1): (76, 54, 20)})
    first, second = (one.strength for one in fit.strengths)
    assert (first - second, fit.tie_parameter, first + second) == near((0.3417, 0.3122, 0), abs=5e-5)


def test_strengths_maximise_davidsons_likelihood():
    table = {(0, 1): (60, 20, 20), (1, 2): (30, 28, 10), (3, 0): (4, 70, 6), (2, 3): (50, 20, 0)}

    def loss(x):
        logs = np.append(x[:3], -x[:3].sum())
        logits = {pair: np.array([*logs[[*pair]], x[3] + logs[[*pair]].mean()]) for pair in table}
        return -sum(np.dot(table[pair], own - np.logaddexp.reduce(own)) for pair, own in logits.items())

    best, fit = optimize.minimize(loss, np.zeros(4)).x, games(table)
    assert [*(one.strength for one in fit.strengths[:3]), np.log(fit.tie_parameter)] == near(best, abs=1e-4)
    assert [one.rank_ci for one in fit.strengths] == [(1, 1), (2, 3), (2, 3), (4, 4)]
    assert all(one.ci[0] < one.strength < one.ci[1] for one in fit.strengths) and not fit.smoothed


def test_each_link_of_a_long_chain_has_its_own_log_odds():
    fit = games({(n, n + 1): (90, 1, 40) for n in range(29)})
    assert -np.diff([one.strength for one in fit.strengths]) == near([np.log(90)] * 29)
    assert fit.tie_parameter == near(40 / 90**0.5)


def test_an_unbeaten_system_is_smoothed_and_islands_are_refused():
    fit = games({(0, 1): (10, 0, 0)})
    assert (fit.smoothed, fit.tie_parameter, 2 * fit.strengths[0].strength) == (True, 0, near(np.log(21)))
    assert "never compared" in games({(0, 1): (5, 5, 0), (2, 3): (5, 5, 0)}).reason
    assert [one.rank for one in games({(0, 1): (0, 0, 9)}).strengths] == [1, 1]


def test_the_iccs_of_shrout_and_fleiss():
    scores = np.array(
        [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]], float
    )
    unit, rater = np.indices(scores.shape).reshape(2, -1)
    crossed, nested = (intraclass(scores.ravel(), unit, own) for own in (rater, np.arange(24)))
    assert (crossed.model, crossed.single, crossed.average) == (
        "ICC(2)",
        near(0.29, abs=0.005),
        near(0.62, abs=0.005),
    )
    assert (nested.model, nested.single, nested.average) == (
        "ICC(1)",
        near(0.17, abs=0.005),
        near(0.44, abs=0.005),
    )
    assert intraclass(np.ones(24), unit, rater).reason == "no variation between units"


@pytest.mark.parametrize("nominal", [False, True])
@pytest.mark.parametrize(("noise", "passes"), [(0.2, True), (3, False)])
def test_the_alternative_annotator_test_against_a_plain_loop(nominal, noise, passes):
    random = np.random.default_rng(3)
    truth = random.normal(size=80)
    people = np.clip((truth[:, None] + random.normal(0, 0.7, (80, 4))).round(), -1, 1)
    judge = np.clip((truth + random.normal(0, noise, 80)).round(), -1, 1)

    def score(answers, others):
        gaps = answers[:, None] - others
        return (gaps == 0).mean(axis=1) if nominal else -np.sqrt((gaps**2).mean(axis=1))

    p, advantages = [], []
    for n in range(4):
        own, its = (score(answers, np.delete(people, n, 1)) for answers in (people[:, n], judge))
        p.append(stats.ttest_1samp(1.0 * (own >= its) - (its >= own), 0.15, alternative="less").pvalue)
        advantages.append(np.mean(its >= own))
    item, rater = np.indices(people.shape).reshape(2, -1)
    found = alt_test(people.ravel(), judge[item], item, item, rater, nominal, 0.15)
    assert list(found.p.values()) == near(multipletests(p, method="fdr_by")[1])
    assert (found.passed, found.advantage) == (passes, near(np.mean(advantages)))
    assert (
        "has 2"
        in alt_test(
            *(x[rater < 2] for x in (people.ravel(), judge[item], item, item, rater)), nominal, 0.1
        ).reason
    )


def test_prediction_powered_intervals_cover_despite_a_biased_judge_and_are_narrower():
    random, found = np.random.default_rng(0), []
    for _ in range(1000):
        truth = random.normal(3, 1, 560)
        judge = truth + 1 + random.normal(0, 0.5, 560)
        one = prediction_powered(truth[:60], judge[:60], judge[60:])
        found.append([one.ci[0] < 3 < one.ci[1], np.ptp(one.ci) / np.ptp(one.people_ci), one.weight])
    covered, width, weight = np.mean(found, axis=0)
    assert 0.93 < covered < 0.97 and width < 0.6 and weight == near(0.8 / 1.12, abs=0.01)
    useless = prediction_powered(truth[:60], -truth[:60], judge[60:])
    assert (useless.weight, useless.ci) == (0, near(useless.people_ci))
