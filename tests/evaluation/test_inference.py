import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from evaluation.stats.counts import sign_test, wilson_interval
from evaluation.stats.crossed import crossed_test
from evaluation.stats.family import adjust, holm
from evaluation.stats.paired import effect_sizes, t_test, wilcoxon


def crossed(matrix):
    rater, item = np.indices(matrix.shape).reshape(2, -1)
    return crossed_test(matrix.ravel(), item, rater)


def simulated(random, raters=3, items=40, rater_sd=0.4):
    return (
        random.normal(0, rater_sd, (raters, 1))
        + random.normal(0, 0.6, items)
        + random.normal(0, 0.9, (raters, items))
    )


def test_the_worked_rater_variance():
    a, b = (
        np.array([list(map(float, row)) for row in text.split()])
        for text in ("545354 444253 534343", "323343 343242 433441")
    )
    assert crossed(a - b).rater_variance == pytest.approx(0.1333, abs=5e-5)


def test_in_a_full_design_the_crossed_variance_is_the_two_way_anova_one():
    matrix = simulated(np.random.default_rng(3), 6, 30, rater_sd=1)
    by_item, by_rater = 6 * matrix.mean(axis=0).var(ddof=1), 30 * matrix.mean(axis=1).var(ddof=1)
    residual = np.sum((matrix - matrix.mean(axis=0) - matrix.mean(axis=1)[:, None] + matrix.mean()) ** 2) / (
        5 * 29
    )
    assert crossed(matrix).t == pytest.approx(matrix.mean() / np.sqrt((by_item + by_rater - residual) / 180))


def test_with_a_new_rater_for_every_judgment_it_is_the_t_test():
    values = np.random.default_rng(1).normal(0.3, 1, 25)
    assert crossed_test(values, np.arange(25), np.arange(25)).p == pytest.approx(
        stats.ttest_1samp(values, 0).pvalue
    )


def test_equal_systems_are_rarely_called_different_though_the_t_test_often_does():
    random = np.random.default_rng(0)
    studies = [simulated(random) for _ in range(1500)]
    assert np.mean([crossed(study).p < 0.05 for study in studies]) < 0.07
    assert np.mean([t_test(study.mean(axis=0)).p < 0.05 for study in studies]) > 0.2


@pytest.mark.parametrize(
    ("matrix", "reason"),
    [
        (np.array([[1.0, 2, 3]]), "only one rater"),
        (np.full((3, 7), 0.1), "no variation"),
        (np.zeros((3, 7)), "no variation"),
    ],
)
def test_an_undefined_test_gives_its_reason(matrix, reason):
    assert (crossed(matrix).p, crossed(matrix).ci, crossed(matrix).reason) == (None, None, reason)


def test_paired_t_and_named_effect_sizes():
    a, b = np.array([4.0, 5, 3, 4, 5, 2]), np.array([3.0, 4, 3, 2, 4, 2])
    test, sizes = t_test(a - b), effect_sizes(a, b)
    assert (test.t, test.df, test.p, sizes.d_z, sizes.d_pooled) == pytest.approx(
        (2.7116, 5, 0.0422, 1.1070, 0.8006), abs=5e-5
    )
    assert test.ci == pytest.approx(tuple(stats.ttest_rel(a, b).confidence_interval()))


def test_wilcoxon_matches_scipy_and_ties_rounded_thirds():
    x, y = np.random.default_rng(2).integers(3, 16, (2, 60))
    expected = stats.wilcoxon(x - y, correction=False, method="asymptotic").pvalue
    assert wilcoxon(x / 3 - y / 3).p == pytest.approx(expected)


def test_rounding_error_is_not_variation():
    a = np.array([4, 5, 7, 11]) / 3
    assert t_test(a - (a - 1 / 3)).reason == "no variation"
    assert effect_sizes(a, a - 1 / 3).d_z is None


def test_sign_test_wilson_and_holm_on_the_published_split():
    p_values = [sign_test(76, 54), sign_test(64, 63), sign_test(77, 56)]
    assert p_values == pytest.approx([0.0651, 1, 0.0825], abs=5e-5)
    assert wilson_interval(76, 130) == pytest.approx((0.4987, 0.6657), abs=5e-5)
    assert holm(p_values) == pytest.approx([0.1953, 1, 0.1953], abs=5e-5)
    assert (sign_test(0, 0), wilson_interval(0, 0)) == (None, None)


def test_holm_matches_statsmodels_and_skips_undefined_tests():
    p_values = list(np.random.default_rng(0).random(12) ** 3)
    *adjusted, last = holm([*p_values, None])
    assert (adjusted, last) == (pytest.approx(multipletests(p_values, method="holm")[1]), None)


@pytest.mark.parametrize("raters", [3, 8])
def test_a_family_uses_the_raters_df_only_when_they_are_few(raters):
    random = np.random.default_rng(5)
    tests = [crossed(simulated(random, raters, rater_sd=0) + 0.4) for _ in range(4)]
    family = [2 * stats.t.sf(abs(test.t), 2 if raters == 3 else test.df) for test in tests[1:]]
    assert adjust(tests, primary=0) == pytest.approx([tests[0].p, *multipletests(family, method="holm")[1]])
