import csv
import re
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.db.models import F
from django.test import Client

from annotation.models import BonusBatch, Event, Rater
from annotation.pay.ledger import ledger_of
from annotation.pay.paying import fingerprint, record_paid_by_hand
from annotation.pay.submissions import as_submission, store_submissions
from annotation.pay.terms import change_terms
from annotation.raters import seats
from annotation.raters.leaving import withdraw
from annotation.studies import lifecycle
from tests.crowds import CODES, CROWD, arrive, careless, lapse, work
from tests.factories import corpus_rows, make_dataset, make_study, write_csv
from tests.prolific_server import TOKEN

PAY = "bulk-bonus-payments/batch1/pay/"


@pytest.fixture
def study(project):
    """Each takes ten minutes. A bundle is 8 tasks and 2 checks."""
    spec = {
        "raters_per_item": 1,
        "crowd": CROWD | CODES | {"tasks_per_rater": 8},
        "checks": {"attention": 0.25},
    }
    study = make_study(make_dataset(project, corpus_rows(60)), **spec)
    for name in ("good", "late", "excluded"):
        work(arrive(study, name))
    work(arrive(study, "cheat"), careless)
    quitter, _ = arrive(study, "quitter"), arrive(study, "busy")
    quitter.answer(3)
    withdraw(quitter.rater.pk, delete=False)
    seats.exclude(study.raters.get(platform_id="excluded"), "a bot, perhaps")
    Rater.objects.exclude(finished=None).update(arrived=F("finished") - timedelta(minutes=10))
    change_terms(study, reward="0.90", bonus="0.25")
    return study


def remote(name, status="AWAITING REVIEW", code="C0DE"):
    return {
        "id": f"s-{name}",
        "participant_id": name,
        "status": status,
        "study_code": code,
        "time_taken": 600,
    }


@pytest.fixture
def act(researcher, study, prolific):
    change_terms(study, prolific_study="study1")
    prolific.submissions = [
        remote("good"),
        remote("late", "TIMED-OUT", None),
        remote("excluded"),
        remote("cheat", code="F41L"),
        remote("stranger"),
    ]
    return lambda action, token=TOKEN, **data: (
        researcher.post(f"/studies/{study.pk}/pay/do/{action}/", {"token": token, **data}, follow=True).text
    )


def shown(page):
    return re.search(r'name="shown" value="(\w+)"', page)[1]


def test_the_lists_are_fair_and_in_prolifics_formats(study, command, as_json):
    assert command("pay", study.name, "--list", "approval") == "good\nlate\nexcluded\n"
    assert (
        command("pay", study.name, "--list", "bonus") == "good,0.25\nlate,0.25\nexcluded,0.25\nquitter,0.27\n"
    )
    found = as_json("pay", study.name)
    assert [one["advice"] for one in found["raters"]] == ["approve"] * 3 + ["review", "bonus", "wait"]
    assert (found["median_seconds"], found["hourly"], found["reward_needed"]) == (600, 540, 100)
    assert as_json("pay", study.name, "--set", "reward=£1,00")["reward_needed"] is None


def test_prolifics_own_export_is_reconciled(study, as_json, public_data, tmp_path):
    with next((public_data / "prolific_export").glob("*.csv")).open(newline="") as file:
        rows = list(csv.reader(file))
    rows[1][1], rows[1][8] = "good", "C0DE"
    rows[2][1:3] = "late", "RETURNED"
    rows[3][1] = "quitter"
    found = as_json("pay", study.name, "--reconcile", write_csv(tmp_path / "export.csv", rows))
    problems = {one["platform_id"]: one["problem"] for one in found["mismatches"]}
    assert [problems.pop(name) for name in ("late", "excluded", "quitter")] == [
        "Is returned on Prolific, but here: completed.",
        "Completed here, but has no submission on Prolific.",
        "Is approved on Prolific, but here: withdrew.",
    ]
    assert (len(problems), set(problems.values())) == (
        195,
        {"Is approved on Prolific, but never had a seat here."},
    )
    assert [(one["advice"], one["bonus"]) for one in found["raters"][:2]] == [("settled", 25), ("bonus", 115)]
    assert "Mexico" not in str(list(study.submissions.values()))


def test_a_draft_has_the_link_the_codes_and_the_places_and_is_not_published(study, act, prolific):
    change_terms(study, prolific_study="")
    assert "refused the token" in act("draft", "wrong", title="Replies", description="Judge.", minutes=10)
    for _ in range(2):
        act("draft", title="Replies", description="Judge.", minutes=10)
    ((path, body),) = prolific.calls
    assert (path, body["reward"], body["total_available_places"]) == ("studies/", 90, 4)
    assert body["external_study_url"].endswith(f"/c/{study.crowd_token}/?PROLIFIC_PID={{{{%PROLIFIC_PID%}}}}")
    assert [(one["code"], one["actions"][0]["action"]) for one in body["completion_codes"]] == [
        ("C0DE", "MANUALLY_REVIEW"),
        ("F41L", "MANUALLY_REVIEW"),
        ("SCR33N", "REQUEST_RETURN"),
        ("N0PE", "REQUEST_RETURN"),
    ]


def test_approving_needs_a_confirmation_of_exactly_what_was_shown(study, act, prolific):
    question = act("ask-to-approve")
    assert "Approve 2 submissions?" in question and "£1.80" in question and study.submissions.count() == 5
    assert "has changed" in act("approve") and not any(body for _, body in prolific.calls)
    for _ in range(2):
        act("approve", shown=shown(question))
    assert [call for call in prolific.calls if call[1]] == [
        ("submissions/bulk-approve/", {"submission_ids": ["s-good", "s-excluded"]})
    ]


def test_bonuses_are_paid_once_after_a_confirmation(study, act, prolific):
    stale, question = act("ask-to-pay"), act("ask-to-pay")
    assert prolific.calls[-1][1] == {
        "study_id": "study1",
        "csv_bonuses": "good,0.25\nlate,1.15\nexcluded,0.25\nquitter,0.27",
    }
    assert "Pay £2.56" in question and "not sent again" in act("pay", shown=shown(stale))
    assert "Paid £2.56" in act("pay", shown=shown(question))
    assert "not sent again" in act("pay", shown=shown(question)) and "No bonus is owed" in act("ask-to-pay")
    assert [path for path, _ in prolific.calls].count(PAY) == 1
    assert TOKEN not in str(list(Event.objects.values())) + question


@pytest.mark.parametrize("fault", [500, "hang up"])
def test_a_pay_call_without_an_answer_is_never_repeated(study, act, prolific, fault):
    prolific.faults[PAY] = fault
    batch = shown(act("ask-to-pay"))
    assert "may have been paid" in act("pay", shown=batch)
    act("pay", shown=batch)
    assert ([path for path, _ in prolific.calls].count(PAY), ledger_of(study).bonuses) == (1, [])
    act("settle", shown=batch, paid="no")
    assert len(ledger_of(study).bonuses) == 4


def test_a_refused_payment_stays_owed_and_one_paid_by_hand_does_not(study, act, prolific):
    prolific.faults[PAY] = 400
    page = act("pay", shown=(batch := shown(act("ask-to-pay"))))
    assert "Insufficient funds" in page and BonusBatch.objects.get().state == "set_up"
    act("by-hand", shown=shown(page))
    assert ledger_of(study).bonuses == [] and "not sent again" in act("pay", shown=batch)


def test_the_token_goes_nowhere_else_and_the_sites_own_is_for_administrators(
    project, study, act, prolific, monkeypatch
):
    monkeypatch.setenv("PROLIFIC_API_TOKEN", TOKEN)
    assert "Read 5 submissions" in act("refresh", "")
    project.memberships.create(user=(user := User.objects.create(username="second")), role="owner")
    (other := Client()).force_login(user)
    assert "Give an API token" in other.post(f"/studies/{study.pk}/pay/do/refresh/", follow=True).text
    prolific.next = prolific.url.replace("/api/v1/", "/elsewhere/")
    assert "points to another address" in act("refresh")


def test_a_resaved_export_gives_the_same_time_and_status():
    times = ["1239.0", "1,239", "1,239.0", "1.239,0", "1 239", "1239,0", "1.239e3"]
    assert {as_submission("p", "s", "Approved", seconds=time).seconds for time in times} == {1239}
    assert [as_submission("p", "s", "x", seconds=time).seconds for time in ("1.239", "", "nan")] == [None] * 3
    assert as_submission("p", "s", " timed-out.").status == "TIMED OUT"


def advice_of(study, person):
    return next(
        (line.advice, line.owed) for line in ledger_of(study).lines if line.rater.platform_id == person
    )


def test_nobody_gets_a_share_and_then_the_whole_reward_unnoticed(study):
    work(slow := arrive(study, "busy"), most=5)
    lapse(slow)
    assert advice_of(study, "busy") == ("wait", 0)
    store_submissions(study, [as_submission("busy", "s", "TIMED-OUT")])
    assert advice_of(study, "busy") == ("bonus", 45)
    record_paid_by_hand(study, fingerprint(ledger_of(study).bonus_list()))
    assert advice_of(study, "busy") == ("settled", 0)
    work(slow)
    assert advice_of(study, "busy") == ("bonus", 90 + 25 - 45)
    store_submissions(study, [])
    assert advice_of(study, "busy") == ("review", 0)


def test_closing_does_not_complete_someone_who_has_left_prolific(study):
    work(arrive(study, "busy"), most=2)
    store_submissions(study, [as_submission("busy", "s", "RETURNED")])
    lifecycle.close(study)
    assert advice_of(study, "busy") == ("bonus", 18)


def test_skipping_everything_is_for_the_owner_to_judge(study):
    work(arrive(study, "busy"), lambda *_: {"skip": "broken"})
    assert advice_of(study, "busy") == ("review", 0)
