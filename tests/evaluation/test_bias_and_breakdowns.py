"""Unpaired files, rankings, bias, acceptance and breakdowns, through `analyze` and the pages."""

import numpy as np
import pytest
from django.core.management import CommandError

from tests.evaluation.judgments import CHOICES, RATINGS, near, scores
from tests.factories import corpus_rows, finish, make_dataset, make_study, raters_of, write_csv


@pytest.mark.parametrize(
    ("raters", "published"),
    [("001,002", [5.1574, 0.5157, 8.8187, 0.8819]), ("009,010", [4.9032, 0.4903, 17.1552, 1.7155])],
)
def test_the_published_t_tests_of_reprohum(as_json, public_data, raters, published):
    path = public_data / "reprohum_fluency_likert/results.csv"
    found = as_json("analyze", path, "--raters", raters, "--group", "SVM,GEDI,DEXPERT")["comparisons"][:2]
    assert [value for one in found for value in (one["unpaired_t"]["t"], one["d_pooled"])] == near(published)
    assert {(one["design"], one["unpaired_t"]["df"], one["paired_t"]["t"]) for one in found} == {
        ("unpaired: different items", 398, None)
    }


def test_a_wide_file_in_which_each_response_was_rated_once(as_json, public_data):
    found = as_json(
        "analyze", public_data / "welivita_gpt4_empathy/dataset_and_ratings.csv", "--by", "Sentiment"
    )
    assert [one["unpaired_t"]["t"] for one in found["comparisons"]] == pytest.approx(
        [-10.660, -11.696, -1.032], abs=5e-4
    )
    assert [one["verdict"] for one in found["comparisons"]] == ["b", "b", "inconclusive"]
    assert "Unpaired: different raters" in found["comparisons"][0]["conclusion"]
    assert found["agreement"][0]["alpha"] is None
    positive = found["breakdown"]["groups"][1]
    assert (positive["items"], [one["mean"] for one in positive["means"]]) == (
        881,
        near([2.3644, 2.6663, 2.6640]),
    )


def test_a_wide_file_gives_the_numbers_of_the_long_one(analyze):
    long = scores("overall", A="545354 444253 534343", B="323343 343242 433441")
    wide = [[a[0], a[1], a[4], b[4]] for a, b in zip(long[:18], long[18:], strict=True)]
    assert analyze([["Item", "Rater", "Score A", "rating_B"], *wide]) == analyze([RATINGS, *long])


def test_lenient_raters_of_one_system_are_not_taken_for_a_difference(analyze):
    levels = {"A": [4, 4, 2], "B": [3, 1, 3]}
    rows = [
        [n, f"{s}{n % 3}", s, "empathy", own[n % 3] + n % 2] for s, own in levels.items() for n in range(120)
    ]
    (found,) = analyze([RATINGS, *rows])["comparisons"]
    assert found["unpaired_t"]["p"] < 1e-6 and found["p"] > 0.3
    assert (found["verdict"], found["design"]) == ("inconclusive", "unpaired: different raters")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--raters", "r9"], "there is no “r9”"),
        (["--group", "C"], "“C” begins none"),
        (["--group", "A"], "several systems of one group"),
        (["--by", "mood"], "no column for “mood”"),
        (["--by", "rater"], "row 4: item “0” has two values"),
    ],
)
def test_options_that_do_not_fit_the_file_are_refused(analyze, options, message):
    with pytest.raises(CommandError, match=message):
        analyze([RATINGS, *scores(**{"A-1": "54 44", "A-2": "32 34"})], *options)


@pytest.mark.parametrize("liked", ["length", "system"])
def test_length_bias_is_not_a_liking_for_the_wordier_system(analyze, liked):
    random, rows = np.random.default_rng(0), []
    for item in range(200):
        longer = random.random() < 0.75
        for rater in random.permutation(12)[:3]:
            a_wins = random.random() < (0.8 if longer or liked == "system" else 0.2)
            row = ["A", "B", "empathy", "A" if a_wins else "B", 50 if longer else 10, 30]
            rows.append([item, rater, *(row if rater % 2 else [row[1], row[0], *row[2:4], 30, row[4]])])
    (found,) = analyze([[*CHOICES, "length_a", "length_b"], *rows])["length_bias"]
    truth = 0.6 * (liked == "length")
    assert found["ci"][0] < truth < found["ci"][1] and found["excess"] == pytest.approx(truth, abs=0.08)


def test_a_higher_score_for_the_first_position_is_measured(analyze):
    rows = [
        [item, rater, system, "empathy", 2 + item % 3 + (place == 0) * (1 + (item + rater) % 2), place]
        for item in range(24)
        for rater in range(4)
        for n, system in enumerate("ABC")
        for place in [(item + rater + n) % 3]
    ]
    (found,) = analyze([[*RATINGS, "position"], *rows])["position_bias"]
    assert found["excess"] == near(1.5)


def test_a_yes_or_no_criterion_gives_acceptance_rates(analyze):
    rows = scores("fits", A="1101 1100 1001", B="1111 1111 1111") + scores(
        A="1234 1234 1234", B="1111 2222 1111"
    )
    a, b = analyze([RATINGS, *rows])["acceptance"]
    assert (a["rate"], a["by_majority"], a["n"]) == (near(7 / 12), 3, 12)
    assert (b["rate"], b["ci"]) == (1, [near(0.5101), 1])  # Wilson's, for 4 of 4 items


def test_a_column_of_numbers_is_broken_down_by_quartile(analyze):
    rows = [[*row, row[0]] for row in scores(A="54" * 20 + " " + "45" * 20, B="1" * 40 + " " + "12" * 20)]
    groups = analyze([[*RATINGS, "age"], *rows], "--by", "age")["breakdown"]["groups"]
    assert [(one["value"], one["items"]) for one in groups] == [
        (f"{n} to {n + 9}", 10) for n in (0, 10, 20, 30)
    ]
    assert groups[0]["comparisons"][0]["reason"] == "fewer than 20 items"


def test_a_studys_breakdown_and_ranking_on_its_pages_and_from_its_export(
    project, researcher, as_json, command, tmp_path
):
    header, *rows = corpus_rows(48)
    dataset = make_dataset(
        project, [[*header, "emotion"], *([*row, ["sad", "<b>glad"][n % 2]] for n, row in enumerate(rows))]
    )
    study = make_study(dataset, systems=["sysA", "sysB", "sysC"], raters=list("abcdef"), raters_per_item=2)
    for rater in raters_of(study)[:2]:
        rater.answer()
    assert "at the end" in researcher.get(f"/studies/{study.pk}/results/").text
    assert "adjusted p" not in command("analyze", "--study", study.name)
    found = as_json("analyze", "--study", finish(study).name, "--by", "emotion")
    best = found["rankings"][0]["systems"][0]
    assert (best["system"], best["rank_ci"]) == ("sysA", [1, 1])
    command("export", study.name, "--columns", "emotion", "--output", path := tmp_path / "export.csv")
    assert as_json("analyze", path, "--by", "emotion") == found
    page = researcher.get(f"/studies/{study.pk}/results/").text
    assert "Bradley–Terry" in page and "Being longer" in page and "at the end" not in page
    assert "chart-ranking-0" in researcher.get(f"/studies/{study.pk}/results/charts/").text
    page = researcher.get(f"/studies/{study.pk}/results/breakdown/?by=emotion").text
    assert page.count("<th>&lt;b&gt;glad</th>") == 9 == page.count("Net preference</th>")
    assert [group["means"] for group in found["breakdown"]["groups"]] == [[], []]
    assert researcher.get(f"/studies/{study.pk}/results/breakdown/?by=mood").status_code == 400


def test_an_interval_of_shares_stays_within_what_is_possible(as_json, tmp_path):
    rows = [
        [n, rater, "A", "B", "B" if (rater, n % 12) == ("y", 0) else "A"] for n in range(24) for rater in "xy"
    ]
    path = write_csv(tmp_path / "a.csv", [["item_id", "rater", "system_a", "system_b", "winner"], *rows])
    (found,) = as_json("analyze", path)["preferences"]
    assert found["ci"][0] < found["difference"] < found["ci"][1] == 1


def test_an_interval_of_a_bias_in_choices_stays_within_what_is_possible(analyze):
    winners = {"x": "AB", "y": "BA"}  # on even items and on odd ones
    rows = [
        [n, rater, "A", "B", "empathy", winners[rater][n % 2], n % 2, 9 + n % 2 * 2, 10]
        for n in range(8)
        for rater in "xy"
    ]
    found = analyze([[*CHOICES, "position", "length_a", "length_b"], *rows])
    assert [one["ci"] for one in (*found["position_bias"], *found["length_bias"])] == [[-1, 1]] * 2
