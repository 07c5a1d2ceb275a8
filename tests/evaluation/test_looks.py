"""Planned looks, and changes to what a launch froze."""

from datetime import timedelta

import pytest
from django.utils import timezone

from annotation.errors import InputError
from annotation.raters import seats
from annotation.studies.amending import amend
from annotation.studies.progress import places_needed, progress_of
from annotation.studies.spec import LOOKS
from evaluation.looks import take_looks
from evaluation.stats.sequential import THRESHOLDS
from tests.crowds import CROWD, arrive
from tests.factories import corpus_rows, make_dataset, make_study, raters_of

PRIMARY = {"a": "sysA", "b": "sysB", "criterion": "empathy"}


@pytest.fixture
def watched(project):
    def make(**settings):
        settings = {"primary": PRIMARY, "stopping": "looks", "raters_per_item": 1} | settings
        return make_study(make_dataset(project, corpus_rows(160)), **settings)

    return make


def looked(study):
    take_looks()
    study.refresh_from_db()
    return list(study.looks.values_list("number", "answers"))


def test_each_look_that_a_study_can_record_has_a_threshold():
    """Neither layer may import the other."""
    assert len(THRESHOLDS) == LOOKS


def test_a_clear_difference_stops_named_raters_after_the_tasks_in_hand(
    watched, as_json, command, tmp_path, researcher
):
    raters = raters_of(study := watched(raters=list("abcdefghij")))
    for rater in raters[:8]:
        rater.answer(3)
    assert looked(study) == []
    for rater in raters[:8]:
        rater.answer(1)
    in_hand = raters[0].get().json()
    assert (looked(study), study.stopped_at, study.state) == ([(1, 32)], 1, "open")
    assert as_json("analyze", "--study", study.name)["provisional"]
    assert "stopped at look 1" in researcher.get(study.get_absolute_url()).text
    with pytest.raises(InputError, match="no further raters"):
        seats.add_rater(study, "late")
    now = raters[0].get().json()
    assert [(now[key]["id"], now[key]["total"]) for key in in_hand] == [
        (task["id"], 6) for task in in_hand.values()
    ]
    for rater in raters[:7]:
        assert rater.answer() == {"task": None}
    assert looked(study) and study.state == "open"
    study.raters.update(last_seen=timezone.now() - timedelta(minutes=16))
    assert (looked(study), study.state, progress_of([study])[study].answers) == ([(1, 32)], "closed", 46)

    found = as_json("analyze", "--study", study.name)
    primary, _, other = found["preferences"]
    assert (found["ended_at_look"], primary["verdict"]) == (1, "a")
    assert primary["p_adjusted"] == pytest.approx(primary["p"] * 0.05 / 0.0345)
    assert other["p_adjusted"] == pytest.approx(min(1, other["p"] * 0.05 / 0.002))
    command("export", study.name, "--output", path := tmp_path / "export.csv")
    assert as_json("analyze", path) == found
    report = command("report", study.name)
    assert "It stopped at look 1, after 32 answers" in report and "closed by hand" not in report


def test_a_crowd_finishes_its_bundles_and_nobody_new_gets_in(watched):
    study = watched(crowd=CROWD | {"tasks_per_rater": 4})
    for person in range(11):
        arrive(study, f"{person:024}")
    *done, slow, gone = raters_of(study)
    for rater in done:
        rater.answer()
    assert (looked(study), study.state, places_needed(study)) == ([(1, 36)], "open", 0)
    assert seats.admit(study, "latecomer") is None
    assert slow.answer() == {"task": None, "completion_code": CROWD["completion_code"]}
    assert looked(study) and study.state == "open"
    study.raters.filter(pk=gone.rater.pk).update(lease_until=timezone.now())
    assert looked(study) and study.state == "closed"


def test_without_a_difference_it_runs_to_its_end_and_takes_each_look_once(watched, as_json, researcher):
    study = watched(raters=list("abcd"), primary=PRIMARY | {"criterion": "informativeness"})
    for count, taken in (
        (8, [(1, 32)]),
        (1, [(1, 32)]),
        (16, [(1, 32), (3, 100)]),
        (99, [(1, 32), (3, 100)]),
    ):
        for rater in raters_of(study):
            rater.answer(count)
        assert looked(study) == taken
        assert ("at the end" in researcher.get(study.get_absolute_url()).text) == (count < 99)
    found = as_json("analyze", "--study", study.name)
    assert (study.stopped_at, found["ended_at_look"], found["provisional"]) == (None, 5, False)


def test_changes_of_plan_are_logged_limited_and_reported(dataset, researcher, command):
    study = make_study(dataset, raters=list("abc"), exclusion_rules=["Too fast"])
    url, same = f"/studies/{study.pk}/amend/", {"exclusion_rules": "Too fast", "criterion": "empathy"}
    assert "required" in researcher.post(url, same | PRIMARY).text
    assert "Nothing was changed" in researcher.post(url, same | {"reason": "x"}).text
    researcher.post(url, same | {"a": "sysB", "b": "sysA", "reason": "We forgot."})
    study.refresh_from_db()
    assert (study.spec.primary.a, study.spec.systems) == ("sysB", ["sysB", "sysA"])
    for rater in raters_of(study):
        rater.answer(5)
    with pytest.raises(InputError, match="cannot change"):
        amend(study, {"primary": PRIMARY}, "It looks better.", "me")
    researcher.post(url, PRIMARY | {"exclusion_rules": "Too fast\nAlways ties", "reason": "A new trick."})
    first, second, _ = (f"/studies/{study.pk}/raters/{rater.pk}/" for rater in study.raters.order_by("pk"))
    assert researcher.post(first, {"rule": "Made up"}).status_code == 400
    researcher.post(first, {"rule": "Always ties"})
    researcher.post(second, {"reason": "Private remark"})
    researcher.post(f"/studies/{study.pk}/do/close/")
    report = command("report", study.name)
    for line in (
        "Primary comparison, before any answer: from none to sysB against sysA on Empathy. Reason: We "
        "forgot.",
        "after answers had arrived: from “Too fast” to “Too fast”; “Always ties”. Reason: A new trick.",
        "2 were excluded: 1 under the rule “Always ties” and 1 under no rule",
        "closed by hand at 5 of 18 answers",
        "Raters excluded outside the exclusion rules: 1.",
        "With and without excluded raters",
    ):
        assert line in report
    assert "Private remark" not in report
