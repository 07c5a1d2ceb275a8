import krippendorff
import numpy as np
import pytest

from annotation.raters import seats
from evaluation.stats.alpha import leave_one_out
from tests.crowds import CROWD, arrive, careless, known, work
from tests.factories import corpus_rows, exported, make_dataset, make_study


@pytest.mark.parametrize("level", ["nominal", "ordinal"])
def test_leave_one_out_alpha_is_krippendorffs_on_the_other_raters(level):
    random = np.random.default_rng(1)
    table = np.clip(random.integers(1, 6, 40) + random.integers(-1, 2, (6, 40)), 1, 5).astype(float)
    table[random.random(table.shape) < 0.55] = np.nan
    rater, unit = np.nonzero(~np.isnan(table))
    alpha, without = leave_one_out(table[rater, unit], unit, rater, 6, level)
    tables = [table, *(np.delete(table, n, 0) for n in range(6))]
    assert [alpha, *without] == pytest.approx(
        [krippendorff.alpha(one, level_of_measurement=level) for one in tables]
    )


@pytest.fixture
def study(project):
    checks = {"attention": 0.1, "gold": 0.1, "repeats": 0.1}
    spec = {"raters_per_item": 4, "crowd": CROWD | {"tasks_per_rater": 20}, "checks": checks}
    study = make_study(make_dataset(project, corpus_rows(20)), "rating", known=known("gold", "gold"), **spec)
    for n in range(3):
        work(arrive(study, f"careful{n}"), seconds=30 + n)
    work(arrive(study, "cheat"), careless, seconds=2)
    return study


def test_a_cheat_is_flagged_and_still_counts(researcher, study, as_json, command):
    found = as_json("analyze", "--study", study.name, "--quality")
    cheat, *others = found["quality"]["raters"]
    assert cheat["flags"] == ["attention", "gold", "fast", "straight-lining", "position"]
    assert [row["flags"] for row in others] == [[]] * 3 and len(found["raters"]) == 4
    assert (cheat["alpha_without"], cheat["position"]["p"]) == (1, pytest.approx(2 * 2.0**-20))
    assert found["quality"]["alpha"] == pytest.approx(found["agreement"][0]["alpha"])
    careful_mean = np.mean(
        [
            row["score"]
            for row in exported(study)
            if row["criterion"] == "empathy" and row["rater"] == "crowd-0001"
        ]
    )
    assert cheat["offset"] == pytest.approx(5 - careful_mean)
    assert "straight-lining" in researcher.get(f"/studies/{study.pk}/quality/").text
    assert "100% first" in command("analyze", "--study", study.name, "--quality")


def test_results_are_shown_with_and_without_an_excluded_rater(researcher, study, as_json):
    before = as_json("analyze", "--study", study.name)
    assert "With and without" not in researcher.get(f"/studies/{study.pk}/results/").text
    seats.exclude(study.raters.get(platform_id="cheat"), "failed both checks")
    without, both = (as_json("analyze", "--study", study.name, *more) for more in ([], ["--with-excluded"]))
    assert both["means"] == before["means"] != without["means"]
    table = researcher.get(f"/studies/{study.pk}/results/").text.split("With and without")[1]
    assert all(f"{one['comparisons'][0]['difference']:.3f}" in table for one in (without, both))
    assert researcher.get(f"/studies/{study.pk}/results.json?excluded").json()["means"] == both["means"]
