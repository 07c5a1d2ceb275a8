from collections import Counter

import pytest
from django.test import Client

from annotation.errors import InputError
from annotation.models import Judgment, Rater
from annotation.raters import seats
from annotation.studies import lifecycle
from annotation.studies.progress import free_seats, progress_of
from tests.crowds import CROWD, PERSON, arrive, enter, lapse
from tests.factories import (
    RaterClient,
    answer_for,
    corpus_rows,
    exported,
    finish,
    make_dataset,
    make_study,
    raters_of,
)


def answers_per_item(study, **options):
    return Counter(row["item_id"] for row in exported(study, **options) if row["criterion"] == "empathy")


@pytest.fixture
def study(dataset):
    return make_study(dataset, items=5, raters_per_item=1, crowd=CROWD)


def test_a_person_keeps_one_seat_and_their_exact_id(study):
    assert enter(study, PERSON).url == enter(study, PERSON).url
    arrive(study, PERSON).answer()
    assert {(row["rater"], row["platform_id"]) for row in exported(study, platform_ids=True)} == {
        ("crowd-0001", PERSON)
    }
    assert PERSON not in str(exported(study))


@pytest.mark.parametrize(
    "pid", ["", "{{%PROLIFIC_PID%}}", "x" * 500, "null", "PROLIFIC_PID", "${e://Field/id}"]
)
def test_a_missing_id_never_becomes_a_rater(study, pid):
    response = enter(study, pid)
    assert (response.status_code, Rater.objects.count()) == (400, 0)
    assert b"participant ID" in response.content


def test_the_code_comes_with_the_last_answer_and_not_before(study):
    rater = arrive(study, "p1")
    assert "C0DE" not in str(rater.answer(4)) + Client().get(rater.rater.get_absolute_url()).text
    assert rater.answer() == {"task": None, "completion_code": "C0DE"}
    assert Rater.objects.get().outcome == "completed"
    assert "submissions/complete?cc=C0DE" in Client().get(rater.rater.get_absolute_url()).text
    lifecycle.close(study)
    assert arrive(study, "p1").get().json()["completion_code"] == "C0DE"


def test_an_expired_lease_returns_the_open_seats_and_a_late_answer_never_passes_the_limit(study):
    leaver = arrive(study, "leaver")
    leaver.answer(2)
    assert b"is full" in enter(study, "early").content
    lapse(leaver)
    assert arrive(study, "second").rater.tasks == 3
    assert leaver.answer()["completion_code"] == "C0DE"
    arrive(study, "second").answer()
    assert list(answers_per_item(study).values()) == [1] * 5
    assert answers_per_item(study, everything=True).total() == Judgment.objects.count() == 8


def test_a_late_answer_counts_while_a_seat_is_free(dataset):
    study = make_study(dataset, items=5, raters_per_item=2, crowd=CROWD)
    lapse(slow := arrive(study, "slow"))
    arrive(study, "other").answer()
    assert free_seats(study) == 5
    slow.answer()
    assert (free_seats(study), progress_of([study])[study].complete) == (0, True)


def test_answering_renews_the_lease(study):
    lapse(rater := arrive(study, "slow"))
    rater.answer(1)
    assert b"is full" in enter(study, "other").content


def test_exclusion_reopens_seats_keeps_the_answers_and_can_be_undone(study):
    cheat = arrive(study, "cheat")
    cheat.answer(2)
    seats.exclude(cheat.rater, "random clicks")
    assert (free_seats(study), exported(study), Judgment.objects.count(), cheat.get().status_code) == (
        5,
        [],
        2,
        403,
    )
    assert seats.reinstate(cheat.rater) == 0
    assert (free_seats(study), answers_per_item(study).total()) == (0, 2)


def test_a_named_rater_can_be_replaced(dataset):
    study = make_study(dataset)
    with pytest.raises(InputError, match="Every seat is taken"):
        seats.add_rater(study, "extra")
    first = raters_of(finish(study))[0].rater
    seats.exclude(first, "left")
    RaterClient(seats.add_rater(study, "extra")).answer()
    assert seats.reinstate(first) == 6
    assert set(answers_per_item(study).values()) == {3}


def test_a_crowd_fills_exactly_the_planned_seats_in_balanced_orders(project):
    study = make_study(make_dataset(project, corpus_rows(50)), crowd=CROWD | {"tasks_per_rater": 20})
    while enter(study, f"p{study.raters.count()}").status_code == 302:
        pass
    assert sorted(study.raters.values_list("tasks", flat=True)) == [10] + [20] * 7
    rows = [row for row in exported(finish(study)) if row["criterion"] == "empathy"]
    assert set(answers_per_item(study).values()) == {3}
    for rater in study.raters.all():
        assert sum(row["position"] for row in rows if row["rater"] == rater.name) == rater.tasks / 2


def test_named_raters_leave_the_crowd_a_seat(dataset):
    study = make_study(dataset, raters=["a", "b", "c"], crowd=CROWD)
    assert (free_seats(study), [rater.rater.tasks for rater in raters_of(study)]) == (6, [4, 4, 4])


def test_an_answer_in_hand_is_saved_during_a_pause_and_counts_after_closing(dataset):
    rater = arrive(study := make_study(dataset, crowd=CROWD), "p1")
    body = answer_for("ab", task := rater.task())
    lifecycle.pause(study)
    assert rater.put(task, body).status_code == 423
    reply = rater.put(task, body | {"in_hand": True})
    assert (reply.status_code, reply.json()["task"], reply.json()["code"]) == (200, None, "paused")
    assert study.raters.get().lease_until == lifecycle.UNTIL_RESUMED
    lifecycle.close(study)
    assert len(exported(study)) == 3
    assert rater.put(task, answer_for("ab", task, 1) | {"in_hand": True, "revision": 1}).status_code == 428
