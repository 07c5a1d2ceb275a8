"""From the crowd link to a code."""

from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from annotation.errors import InputError
from annotation.models import Exercise, Judgment, Rater
from annotation.raters import seats
from annotation.studies import lifecycle
from annotation.studies.progress import free_seats, places_needed
from tests.crowds import CODES, CROWD, SECRETS, STEPS, arrive, enter, exercise_form, known, lapse, work, wrong
from tests.factories import exported, make_study, raters_of


@pytest.fixture
def study(dataset):
    spec = {"crowd": CROWD | CODES, "steps": STEPS, "known": known("practice", "quiz", "quiz")}
    return make_study(dataset, items=5, raters_per_item=1, **spec)


def post(rater, path="", **data):
    return Client().post(rater.rater.get_absolute_url() + path, data, follow=True).text


def page_of(rater):
    return Client().get(rater.rater.get_absolute_url()).text


def codes_in(*texts):
    return [code for code in SECRETS if code in str(texts)]


def to_the_quiz(rater):
    post(rater, step="consent", agree="yes", version=1)
    post(rater, **exercise_form(post(rater, step="guidelines")))
    return page_of(rater)


def test_the_steps_come_in_order_and_no_task_or_code_comes_early(study):
    rater, pages = arrive(study, "p1"), []
    task = {"id": rater.rater.assignments.first().pk}
    assert "Content warning" in page_of(rater)
    assert "Your consent" in post(rater, step="guidelines")  # out of turn
    pages.append(post(rater, step="consent", agree="yes", version=1))
    pages.append(practice := post(rater, step="guidelines"))
    assert "It is kind" not in practice
    pages.append(feedback := post(rater, **exercise_form(practice, wrong)))
    assert "Not quite" in feedback and "It is kind." in feedback
    for _ in range(2):
        assert {
            rater.get().status_code,
            rater.get("?number=1").status_code,
            rater.put(task, {}).status_code,
        } == {428}
        pages.append(page_of(rater))
        pages.append(post(rater, **exercise_form(pages[-1])))
    assert work(rater)[1] == {"task": None, "step": "survey"}
    assert codes_in(pages, page_of(rater)) == []
    assert codes_in(post(rater, step="survey", **{"question-0": "=Fine", "question-1": "no"})) == ["C0DE"]
    stored = Rater.objects.get()
    assert (stored.consent_version, stored.survey) == (1, {"Any comments?": "=Fine", "Was it clear?": "no"})
    assert rater.get().json() == {"task": None, "completion_code": "C0DE"}
    assert {row["item_id"] for row in exported(study, everything=True)} <= set(
        study.units.values_list("item__key", flat=True)
    )


def test_declining_gives_its_own_code_and_frees_the_seats(study):
    rater = arrive(study, "p1")
    assert b"is full" in enter(study, "early").content
    assert codes_in(post(rater, step="consent", agree="no")) == ["N0PE"]
    assert codes_in(post(rater, step="consent", agree="yes", version=1)) == ["N0PE"]
    assert (free_seats(study), arrive(study, "p2").rater.tasks, rater.get("?number=1").status_code) == (
        5,
        5,
        428,
    )


def test_consent_is_to_the_version_that_was_shown(researcher, study):
    rater = arrive(study, "p1")
    researcher.post(f"/studies/{study.pk}/do/consent/", {"text": "New terms.", "warning": ""})
    assert "New terms." in post(rater, step="consent", agree="yes", version=1)
    post(rater, step="consent", agree="yes", version=2)
    assert Rater.objects.get().consent_version == 2
    assert list(study.consent_forms.order_by("version").values_list("text", flat=True)) == [
        STEPS["consent"],
        "New terms.",
    ]


@pytest.mark.parametrize("passes", [True, False])
def test_the_quiz_has_two_tries(study, passes):
    page = to_the_quiz(rater := arrive(study, "p1"))
    form = exercise_form(page, wrong)
    post(rater, **form)
    page = post(rater, **exercise_form(page))  # a second answer to the same item, which changes nothing
    page = post(rater, **exercise_form(page))
    assert "second and last" in page and "It is kind" not in page
    assert Client().get(rater.rater.get_absolute_url() + "?practice=1").status_code == 404
    page = post(rater, **exercise_form(page))
    page = post(rater, **(exercise_form(page) if passes else exercise_form(page, wrong)))
    assert Exercise.objects.filter(step="quiz").count() == 4
    assert (codes_in(page), free_seats(study)) == (([], 0) if passes else (["SCR33N"], 5))
    assert (rater.get().json()["task"] is not None) == passes


def test_a_step_renews_the_lease(study):
    lapse(rater := arrive(study, "slow"))
    post(rater, step="consent", agree="yes", version=1)
    assert b"is full" in enter(study, "other").content


def test_a_named_rater_takes_the_steps_too_and_gets_no_code(dataset):
    (rater,) = raters_of(
        make_study(dataset, raters=["ann"], steps={"consent": "May we?", "survey": ["Well?"]})
    )
    assert rater.get().status_code == 428
    post(rater, step="consent", agree="yes", version=1)
    assert work(rater)[1] == {"task": None, "step": "survey"}
    post(rater, step="survey")
    assert rater.get().json() == {"task": None}


def test_a_skipped_item_goes_to_someone_else_and_costs_nothing(researcher, dataset):
    study = make_study(dataset, items=5, raters_per_item=1, crowd=CROWD, checks={"repeats": 0.5})
    rater = arrive(study, "p1")
    repeated = [one.probe for one in rater.rater.assignments.filter(unit=None)]
    first = next(
        one
        for one in rater.rater.assignments.order_by("number")
        if f'"unit":{one.unit_id}}}' in str(repeated)
    )
    task = rater.get(f"{first.pk}/").json()["task"]
    for _ in range(2):
        assert rater.put(task, {"skip": "broken", "comment": "It is <empty>"}).status_code == 200
    assert (rater.put(task, wrong("ab", task)).status_code, places_needed(study)) == (422, 1)
    assert "turns" not in rater.get(f"{first.pk}/").json()["task"]
    seen, reply = work(rater)
    assert reply["completion_code"] == "C0DE" and task["turns"] not in [one["turns"] for one in seen]
    assert rater.put(seen[0], {"skip": "distressing"}).status_code == 400
    seats.exclude(rater.rater, "testing")
    seats.reinstate(rater.rater)
    assert [one["turns"] for one in work(arrive(study, "p2"))[0]] == [task["turns"]] * 2
    assert len(exported(study)) == 5 * 3
    assert "It is &lt;empty&gt;" in researcher.get(f"/studies/{study.pk}/quality/").text


@pytest.mark.parametrize(("answers", "kept"), [("keep", 2), ("delete", 0)])
def test_a_rater_can_withdraw_with_or_without_their_answers(dataset, answers, kept):
    study = make_study(dataset, items=5, raters_per_item=1, crowd=CROWD | CODES)
    task = (rater := arrive(study, "p1")).answer(2)["task"]
    assert codes_in(post(rater, "withdraw/", answers=answers)) == ["N0PE"]
    assert rater.put(task, wrong("ab", task)).status_code == 428
    assert (Judgment.objects.count(), len(exported(study)), free_seats(study)) == (kept, 3 * kept, 5 - kept)


def test_closing_the_study_pays_whoever_is_at_work(dataset):
    study = make_study(dataset, items=5, crowd=CROWD)
    busy, gone = arrive(study, "busy"), arrive(study, "gone")
    busy.answer(1)
    lapse(gone)
    lifecycle.close(study)
    assert (codes_in(page_of(busy)), busy.get().json()["completion_code"]) == (["C0DE"], "C0DE")
    assert (codes_in(page_of(gone)), gone.get().status_code) == ([], 410)


def test_another_platform_has_its_own_id_parameter_and_return_address(dataset):
    crowd = {
        "platform": "other",
        "id_parameter": "workerId",
        "completed_url": "https://example.org/done?w={id}",
    }
    study = make_study(dataset, items=5, crowd=crowd)
    assert "(workerId)" in enter(study, "p1").text
    Client().get(f"/c/{study.crowd_token}/", {"workerid": "a+b@c"})
    (rater,) = raters_of(study)
    assert rater.answer() == {"task": None}
    assert 'href="https://example.org/done?w=a%2Bb%40c"' in page_of(rater)


def test_an_anonymous_person_takes_a_seat_only_by_the_button_and_only_one(dataset, client):
    study = make_study(dataset, items=5, raters_per_item=1, crowd={"platform": "anonymous"})
    link = f"/c/{study.crowd_token}/"
    assert ("Begin" in client.get(link).text, Rater.objects.count()) == (True, 0)
    assert client.post(link).url == client.post(link).url == client.get(link).url
    assert "is full" in Client().get(link).text


def test_people_from_an_earlier_study_are_kept_out(dataset):
    arrive(make_study(dataset, name="pilot", crowd=CROWD), "veteran")
    study = make_study(dataset, name="main", crowd=CROWD | {"keep_out": ["pilot"]})
    assert ("earlier study" in enter(study, "veteran").text, enter(study, "new").status_code) == (True, 302)


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ({"crowd": CROWD | {"keep_out": ["none"]}}, "no other study “none”"),
        ({"crowd": CROWD | {"no_consent_code": "C0DE"}}, "a code of its own"),
        ({"crowd": CROWD | {"completed_url": "javascript:alert(1)"}}, "completed_url"),
        ({"crowd": {}}, "Prolific needs a completion_code"),
        ({"checks": {"gold": 0.1}}, "known-answer checks need both"),
        ({"known": known("quiz", responses=3)}, "Known item 1: it needs exactly two"),
        ({"known": [known("quiz")[0] | {"best": 3}]}, "the number of the one that wins"),
    ],
)
def test_a_spec_that_cannot_work_is_refused(dataset, spec, cause):
    with pytest.raises(InputError, match=cause):
        make_study(dataset, **spec)


def test_a_distressing_message_does_not_return_with_other_responses(dataset):
    spec = {"systems": ["sysA", "sysB", "sysC"], "checks": {"attention": 0.5}}
    (rater,) = raters_of(study := make_study(dataset, items=2, raters=["ann"], **spec))
    rater.put(task := rater.task(), {"skip": "distressing"})
    assert task["turns"] not in [one["turns"] for one in work(rater)[0]]
    assert (free_seats(study), len(exported(study))) == (3, 3 * 3)


def test_a_lease_stands_still_during_a_pause(dataset, monkeypatch):
    study = make_study(dataset, items=5, crowd=CROWD)
    (rater := arrive(study, "patient")).answer(1)
    lifecycle.pause(study)
    lifecycle.resume(study)
    assert Rater.objects.get().lease_until < timezone.now() + timedelta(minutes=61)
    lifecycle.pause(study)
    tomorrow = timezone.now() + timedelta(days=1)
    monkeypatch.setattr(timezone, "now", lambda: tomorrow)
    lifecycle.close(study)
    assert codes_in(page_of(rater)) == ["C0DE"]


def test_an_earned_code_outlasts_an_exclusion(dataset):
    study = make_study(dataset, items=5, crowd=CROWD, steps={"survey": ["Well?"]})
    tasks, _ = work(rater := arrive(study, "AB" * 12))
    seats.exclude(rater.rater, "too fast")
    assert codes_in(page_of(arrive(study, "ab" * 12))) == ["C0DE"]
    assert (rater.put(tasks[0], wrong("ab", tasks[0])).status_code, exported(study)) == (428, [])
