"""Checked against the krippendorff package, scikit-learn, statsmodels and worked values."""

import tracemalloc

import krippendorff
import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats import inter_rater

from evaluation.stats.alpha import krippendorff_alpha
from evaluation.stats.kappa import fleiss_kappa, positive_agreement, rater_pairs

LEVELS = ("nominal", "ordinal", "interval")


def grid(text):
    """One group per rater, one character per unit; a dot is missing."""
    return np.array([[np.nan if c == "." else float(c) for c in group] for group in text.split()])


def tidy(matrix):
    rater, unit = np.nonzero(~np.isnan(matrix))
    return matrix[rater, unit], unit, rater


def alpha(matrix, level, **options):
    values, unit, _ = tidy(matrix)
    return krippendorff_alpha(values, unit, unit, level, **options)


def random_grid(seed, raters=4, units=30, missing=0.25):
    random = np.random.default_rng(seed)
    scores = np.clip(np.round(random.normal(3, 1, units) + random.normal(0, 0.8, (raters, units))), 1, 5)
    return np.where(random.random(scores.shape) < missing, np.nan, scores)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("545354 444253 534343", (0.0893, 0.5911, 0.5887)),
        ("545354 444253 53434.", (0.0303, 0.5494, 0.5636)),
        ("1234.5 133.24 .24425", (0.5227, 0.8829, 0.8833)),
    ],
)
def test_worked_alphas(text, expected):
    assert [alpha(grid(text), level).alpha for level in LEVELS] == pytest.approx(expected, abs=5e-5)


def test_worked_kappas():
    values, unit, rater = tidy(grid("545354 444253 534343"))
    assert fleiss_kappa(values, unit).kappa == pytest.approx(0.0357, abs=5e-5)
    assert rater_pairs(values, unit, rater, "ordinal")[0].kappa == pytest.approx(0.0769, abs=5e-5)


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("seed", range(5))
def test_alphas_and_kappas_match_the_libraries(level, seed):
    matrix = random_grid(seed) ** (1 + seed % 2)  # squared, the scale has uneven steps
    assert alpha(matrix, level).alpha == pytest.approx(krippendorff.alpha(matrix, level_of_measurement=level))
    pairs = rater_pairs(*tidy(matrix), level)
    assert len(pairs) == 6
    for pair in pairs:
        both = matrix[list(pair.raters)]
        x, y = both[:, ~np.isnan(both).any(axis=0)]
        assert pair.alpha == pytest.approx(krippendorff.alpha(both, level_of_measurement=level))
        assert (pair.kappa, pair.raw_agreement) == pytest.approx((cohen_kappa_score(x, y), np.mean(x == y)))
        if level != "nominal":
            assert pair.weighted_kappa == pytest.approx(
                cohen_kappa_score(x, y, weights="linear", labels=range(26))
            )


def test_fleiss_matches_statsmodels_and_needs_equal_counts():
    matrix = random_grid(1, missing=0)
    expected = inter_rater.fleiss_kappa(inter_rater.aggregate_raters(matrix.T)[0])
    assert fleiss_kappa(*tidy(matrix)[:2]).kappa == pytest.approx(expected)
    assert fleiss_kappa(*tidy(random_grid(1))[:2]).reason == "the number of raters varies"


@pytest.mark.parametrize("level", LEVELS)
def test_the_interval_equals_a_loop_over_the_library_that_resamples_whole_items(level):
    matrix = random_grid(2, units=60, missing=0)
    values, unit, _ = tidy(matrix)
    picks = np.random.default_rng(0).integers(20, size=(200, 20))
    resamples = (matrix.reshape(4, 20, 3)[:, items].reshape(4, -1) for items in picks)
    expected = np.quantile(
        [krippendorff.alpha(r, level_of_measurement=level) for r in resamples], [0.025, 0.975]
    )
    assert krippendorff_alpha(values, unit, unit // 3, level, resamples=200).ci == pytest.approx(expected)


def test_one_category_is_undefined_and_one_dissent_is_zero():
    same, dissent = grid("4444 4444"), grid("4444 4445")
    found, pair = alpha(same, "ordinal"), rater_pairs(*tidy(same), "ordinal")[0]
    assert (found.alpha, found.reason, found.raw_agreement) == (None, "no variation", 1)
    assert (pair.kappa, pair.reason) == (None, "no variation")
    found, pair = alpha(dissent, "ordinal"), rater_pairs(*tidy(dissent), "ordinal")[0]
    assert (found.alpha, pair.kappa, found.raw_agreement) == pytest.approx((0, 0, 0.75))
    assert found.ci is None
    assert "resamples had no variation" in found.ci_reason


@pytest.mark.parametrize("text", ["12. ..3", "12 1."])
def test_fewer_than_two_shared_units_is_undefined(text):
    assert alpha(grid(text), "nominal").alpha is None


def test_a_continuous_scale_takes_little_memory():
    first = np.arange(3000) / 1000
    matrix = np.array([first, first + np.where(np.arange(3000) % 2, -0.2, 0.2)])
    tracemalloc.start()
    found = alpha(matrix, "interval")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found.alpha == pytest.approx(0.9740, abs=5e-5)
    assert peak < 200e6
    assert alpha(matrix[:, ::61], "interval").alpha == pytest.approx(0.9749, abs=5e-5)


def test_positive_agreement_is_twice_the_overlap_over_both_counts():
    assert positive_agreement(*tidy(grid("11100 10010"))[:2]) == pytest.approx(2 * 1 / (3 + 2))
    assert positive_agreement(*tidy(grid("00 00"))[:2]) is None
