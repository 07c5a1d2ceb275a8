import json
import re
from collections import Counter
from html import unescape

import numpy as np
import pytest
from django.core.management import CommandError
from statsmodels.stats.power import TTestPower

from annotation.errors import InputError
from annotation.forms.study import StudyForm, starting_spec
from annotation.models import Study
from annotation.protocols import get_protocol
from benchmarks.simulated_studies import Choosers, Scorers, as_rows, dealt, in_time, verdict, with_looks
from evaluation.stats.power import Design, Variances, power_of
from tests.crowds import CROWD, arrive
from tests.evaluation.judgments import RATINGS
from tests.factories import (
    RaterClient,
    answer_for,
    corpus_rows,
    exported,
    finish,
    make_dataset,
    make_study,
    raters_of,
    write_csv,
)

SPLIT = 0.147  # 50.7% won, 36.0% lost


@pytest.mark.parametrize("family", [1, 18])
def test_with_a_new_rater_for_every_item_it_is_the_power_of_a_t_test(family):
    found = power_of(Design(90, 90, 1), 0.3, Variances(0.5, 0.1, 0.4), family)
    assert found.power == pytest.approx(TTestPower().power(0.3, 90, 0.05 / family), abs=0.003)


def test_the_cheapest_design_reaches_its_power_in_simulation_with_fewer_answers(as_json):
    plan = as_json("plan", "--difference", SPLIT, "--raters", 30)
    best, usual, random, found = plan["cheapest"], plan["designs"][0], np.random.default_rng(0), []
    assert (best["raters_per_item"], best["double_rated"], best["stopping"]) == (1, 0.2, "looks")
    assert usual["answers"] == pytest.approx(600, abs=20)
    for run in range(800):
        item, rater = dealt(best["items"], 30, 1, 0.2, run % 5)
        rows = as_rows(item, rater, Choosers(0.29).answers(item, rater, random))
        contrast, used = with_looks(in_time(rows, random), in_hand=0)
        found.append([contrast.verdict == "a", used])
    power, used = np.mean(found, axis=0)
    assert power == pytest.approx(best["power"], abs=0.05)
    assert used == pytest.approx(best["expected_answers"], rel=0.05) and used < 0.65 * usual["answers"]


def test_looks_keep_false_positives_near_five_percent_and_agree_with_their_intervals():
    random, wrong = np.random.default_rng(0), []
    for run in range(1500):
        item, rater = dealt(110, 30, 3, 0, run % 5)
        rows = as_rows(item, rater, Scorers(0.4).answers(item, rater, random))
        found = with_looks(in_time(rows, random))[0]
        wrong.append([one.verdict in ("a", "b") for one in (found, verdict(rows))])
        assert wrong[-1][0] == (found.ci[0] * found.ci[1] > 0) == (found.p_adjusted < 0.05)
    assert all(0.025 < share < 0.06 for share in np.mean(wrong, axis=0))


def test_it_says_when_only_more_raters_can_help(as_json):
    plan = as_json("plan", "--difference", SPLIT, "--raters", 3, "--items", 1000)
    assert plan["current"]["power"] == pytest.approx(0.31, abs=0.03) and plan["cheapest"] is None
    assert plan["advice"][0].startswith("More items cannot help")
    enough = re.match(r"(\d+) raters would be enough", plan["advice"][1])[1]
    assert as_json("plan", "--difference", SPLIT, "--raters", enough)["cheapest"]["power"] >= 0.8


def test_looks_are_not_offered_for_a_study_too_small_to_stop_early(as_json):
    designs = as_json("plan", "--difference", 0.6, "--raters", 12, "--most-items", 24)["designs"]
    assert {one["stopping"] for one in designs} == {"fixed"}


def test_a_budget_and_a_small_dataset_are_limits(as_json, command):
    plan = as_json("plan", "--difference", SPLIT, "--budget", 100, "--cost", 0.25, "--rater-cost", 1)
    best = plan["strongest"]
    assert 95 < best["cost"] == 0.25 * best["answers"] + best["raters"] <= 100 and best["power"] < 0.8
    assert "budget is too small" in plan["advice"][0]
    assert "100 items cannot give 80% power" in command("plan", "--difference", SPLIT, "--most-items", 100)
    assert as_json("plan", "--difference", SPLIT, "--most-items", 170)["cheapest"]["raters_per_item"] == 5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["15"], "15 points is 0.15"),
        (["0"], "greater than 0"),
        (["nan"], "difference"),
        (["0.1", "--pilot", "x"], "no study"),
    ],
)
def test_a_bad_question_is_refused_with_its_cause(command, db, options, message):
    with pytest.raises(CommandError, match=message):
        command("plan", "--difference", *options)


@pytest.mark.parametrize("raters", [3, 200])
def test_a_pilot_gives_back_the_variances_that_it_was_drawn_with(as_json, tmp_path, raters):
    random, (item, rater) = np.random.default_rng(1), dealt(3000, raters, 3, 0, 0)
    taste = 0.3 * (raters > 3)
    gaps = (
        random.normal(0, 0.5, 3000)[item] + random.normal(0, taste, raters)[rater] + random.normal(size=9000)
    )
    rows = [
        [i, r, s, "empathy", gap * (s == "A")]
        for i, r, gap in zip(item, rater, gaps, strict=True)
        for s in "AB"
    ]
    plan = as_json(
        "plan", "--difference", 0.3, "--pilot", write_csv(tmp_path / "pilot.csv", [RATINGS, *rows])
    )
    assert plan["pilot"]["estimated"] == pytest.approx(
        {"item": 0.25, "rater": taste**2, "noise": 1}, abs=0.04
    )
    assert plan["question"]["protocol"] == "rating" and plan["question"]["rater"] > 0.05


def study_form(dataset, raters, protocol="ab"):
    """The planner's address, and what the form sends there."""
    form = StudyForm(dataset, starting_spec(dataset, get_protocol(protocol), False))
    parts = [form, form.criteria.management_form, *form.criteria]
    data = {field.html_name: field.value() for part in parts for field in part if field.value() is not None}
    data |= {"systems": ["sysA", "sysB"], "a": "sysA", "b": "sysB", "criterion": "criteria-0", "items": 20}
    data |= {"raters": ",".join(raters), "planner-cost": 0.1, "planner-power": 0.8}
    return f"/datasets/{dataset.pk}/plan/?protocol={protocol}", data


def test_two_raters_are_told_why_and_what_to_change(project, researcher):
    url, data = study_form(make_dataset(project, corpus_rows(24)), "ab")
    page = researcher.post(url, data | {"difference": 0.15}).text
    assert "almost no chance of a verdict</strong>: 20 items, 2 raters per item" in page
    assert "from their own taste" in page
    assert "8 raters would be enough, given more than the 24 items at hand" in page
    assert "<svg" not in page


def test_a_pilot_of_ratings_cannot_plan_for_picks_but_one_of_picks_can(dataset, researcher):
    url, data = study_form(dataset, "abcdefghij", "rating")
    data |= {"difference": 0.5, "criterion": "most_supportive"}
    ratings = finish(make_study(dataset, "rating"))
    assert "are in points of ratings" in researcher.post(url, data | {"planner-pilot": ratings.pk}).text
    primary = {"a": "sysA", "b": "sysB", "criterion": "most_supportive"}
    picks = make_study(dataset, "rating", name="picks", primary=primary)
    for rater in raters_of(picks):
        while task := rater.task():
            rater.put(task, answer_for("rating", task) | {"best": task["id"] % 3 % 2})
    assert "from the pilot's 6 items" in researcher.post(url, data | {"planner-pilot": picks.pk}).text


def test_the_form_proposes_designs_and_keeps_the_one_chosen(project, researcher):
    url, data = study_form(dataset := make_dataset(project, corpus_rows(200)), "abcdefghij")
    assert "give the smallest difference" in researcher.post(url, data).text
    page = researcher.post(url, data := data | {"difference": 0.3}).text
    assert "<svg" in page and "The cheapest design" in page
    chosen = json.loads(unescape(re.findall(r'data-fill="(.*?)"', page)[-1]))
    assert "this study has 80% power" in researcher.post(url, data | chosen).text
    researcher.post(f"/datasets/{dataset.pk}/new-study/?protocol=ab", data | chosen)
    spec = Study.objects.get().spec
    assert (spec.items, spec.double_rated, spec.stopping) == (chosen["items"], 0.2, "looks")
    assert spec.plan.model_dump() == {"difference": 0.3, "item": 0.245, "rater": 0.012, "noise": 0.588}


@pytest.mark.parametrize("crowd", [False, True])
def test_one_rater_per_item_with_a_share_double_rated(project, as_json, crowd):
    who = (
        {"crowd": CROWD | {"tasks_per_rater": 7}, "checks": {"repeats": 0.1}}
        if crowd
        else {"raters": list("abcd")}
    )
    study = make_study(make_dataset(project, corpus_rows(30)), double_rated=0.2, **who)
    for person in range(6 * crowd):
        arrive(study, f"{person:024}")
    for rater in study.raters.all():
        RaterClient(rater).answer()
    rows = [row for row in exported(finish(study)) if row["criterion"] == "empathy"]
    assert Counter(Counter(row["item_id"] for row in rows).values()) == {1: 24, 2: 6}
    assert study.seats == 36 and abs(sum(row["position"] for row in rows) - 18) <= 2
    found = as_json("analyze", "--study", study.name)
    assert (found["provisional"], found["agreement"][0]["units"]) == (False, 6)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"double_rated": 0.2, "raters_per_item": 3}, "needs one rater per item"),
        ({"double_rated": 0.2, "raters": ["a"]}, "needs 2 different raters"),
        ({"stopping": "looks"}, "need a primary comparison"),
    ],
)
def test_an_impossible_design_is_refused(dataset, settings, message):
    with pytest.raises(InputError, match=message):
        make_study(dataset, **settings)
