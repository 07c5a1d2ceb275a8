from collections import Counter
from itertools import groupby

import pytest
from django.test import Client

from annotation.causes import guidelines, rounds
from annotation.errors import InputError
from annotation.models import Assignment, Judgment, Study
from annotation.raters import managing
from annotation.studies import lifecycle
from annotation.studies.progress import progress_of
from tests.factories import SENTENCES, exported, make_dataset, make_study, mark_all, raters_of, team_study

SPLIT = [{"kind": "split", "overlap": 0}]


def holdings(study, number):
    """(rater, post) for each task of a round, in each rater's order."""
    found = Assignment.objects.filter(unit__round__study=study, unit__round__number=number)
    return list(found.order_by("rater", "number").values_list("rater__name", "unit__item__key"))


def loads(study, number=1):
    return Counter(rater for rater, _ in set(holdings(study, number)))


def test_the_papers_rounds_and_quotas(project):
    rows = [["id", "post", "reference"], *([str(n), "Text.", "reply"] for n in range(1202))]
    quotas = {"a": 476, "b": 476, "c": 150}
    study = make_study(
        make_dataset(project, rows), "cause", rounds="paper", raters=list(quotas), quotas=quotas
    )
    assert [(r.kind, r.units.count()) for r in study.rounds.all()] == [
        ("shared", 10),
        ("shared", 90),
        ("split", 1102),
    ]
    assert (study.seats, loads(study), holdings(study, 2)) == (
        300 + 1102 + 110,
        dict.fromkeys(quotas, 10),
        [],
    )
    study.rounds.filter(number=3).update(overlap=0)
    for number in (1, 2):
        rounds.close_round(study, number)
        rounds.open_round(study, number + 1)
    assert loads(study, 3) == quotas


def test_a_split_round_doubles_a_share_evenly_and_keeps_a_posts_replies_together(project):
    study = team_study(project, posts=20, replies=2, rounds=[{"kind": "split", "overlap": 0.25}])
    annotators = Counter(post for _, post in set(holdings(study, 1)))
    in_order = [
        annotators[post]
        for post in dict.fromkeys(study.units.order_by("number").values_list("item__key", flat=True))
    ]
    assert in_order == [1, 2, 1, 1] * 5
    assert {len(list(run)) for _, run in groupby(holdings(study, 1))} == {2}


def test_quotas_change_mid_round_without_touching_work_done_or_in_hand(project):
    study = team_study(project, posts=30, replies=2, rounds=SPLIT)
    a, b, c = raters_of(study)
    mark_all(c, 0, count=5)
    on_screen = [rater.task() for rater in (a, b, c)]
    rounds.set_quotas(study, {"a": 20, "b": 7, "c": 3})
    assert loads(study) == {"a": 20, "b": 7, "c": 3}
    assert [rater.task()["id"] for rater in (a, b, c)] == [task["id"] for task in on_screen]
    for rater in (a, b, c):
        mark_all(rater, 0)
    assert set(Counter((row["item_id"], row["reply_id"]) for row in exported(study)).values()) == {3}
    assert progress_of([study])[study].answers == study.seats == 60


def test_a_member_who_is_added_finds_the_work_on_their_home_page(project, researcher):
    study = team_study(project, posts=9, rounds=SPLIT)
    rounds.add_annotator(study, name := project.memberships.get().user.username)
    assert study.raters.get(name=name).get_absolute_url() in researcher.get("/").text


def test_a_leavers_open_work_is_reassigned_and_their_answers_count(project):
    study = team_study(project, posts=9, replies=2, rounds=SPLIT)
    *_, c = raters_of(study)
    mark_all(c, 0, count=3)
    held = c.task()
    rounds.set_left(study, "c", True)
    assert (c.task(), c.put(held, {"spans": [SENTENCES[0]]}).status_code) == (None, 404)
    assert c.get().json() == {"task": None, "left": True}
    assert managing.add(study, "d", "lead").events.get().action == "added"
    for rater in raters_of(study):
        mark_all(rater, 0)
    answers = Counter(row["rater"] for row in exported(study) if row["sentence"] == 0)
    assert (answers["c"], answers.total(), answers["d"] > 0) == (3, 18, True)


def test_the_last_annotator_cannot_leave(project):
    study = team_study(project, raters=["a"])
    with pytest.raises(InputError, match="nobody to annotate round 1"):
        rounds.set_left(study, "a", True)
    assert not study.raters.get().left


def test_a_closed_round_is_final_and_the_next_comes_under_the_same_link(project):
    study = team_study(project)
    a, *_ = raters_of(study)
    first = a.task()
    mark_all(a, 0)
    assert a.get().json() == {"task": None, "closed_rounds": [], "more": True}
    with pytest.raises(InputError, match="Round 1 is still open"):
        rounds.open_round(study, 2)
    rounds.close_round(study, 1)
    assert a.put(first, {"spans": [SENTENCES[1]], "revision": 1}).json()["code"] == "round_closed"
    assert a.put(first, {"spans": [SENTENCES[0]]}).status_code == 200
    assert a.put(first, {"merge": 16}, "sentences/").status_code == 422
    assert a.get("?number=1").json()["task"]["locked"]
    rounds.open_round(study, 2)
    assert [rater.task()["number"] for rater in raters_of(study)] == [3, 1, 1]


def test_nobody_sees_another_annotators_marks_before_the_round_closes(project, researcher):
    study = team_study(project)
    a, b, _ = raters_of(study)
    before = b.get().json()
    mark_all(a, 1, comment="my secret")
    discussion = f"{b.rater.get_absolute_url()}rounds/1/"
    assert (b.get().json(), Client().get(discussion).status_code) == (before, 404)
    assert researcher.get(f"/studies/{study.pk}/rounds/1/").status_code == 400
    assert "●" not in researcher.get(f"/studies/{study.pk}/results/items/").text
    rounds.close_round(study, 1)
    assert "my secret" in Client().get(discussion).text


def test_a_round_that_falls_short_needs_a_further_round_or_a_waiver(project):
    study = team_study(
        project, posts=8, rounds=[{"kind": "shared", "posts": 2, "min_alpha": 0.7}, {"kind": "split"}]
    )
    rounds.close_round(study, 1)
    for alpha, message in [(0.69, "its own is 0.690"), (None, "its own is undefined")]:
        with pytest.raises(InputError, match=message):
            rounds.open_round(study, 2, alpha)
    rounds.set_suggestions(study, 2, {item.pk: [SENTENCES[0]] for item in study.dataset.items.all()})
    rounds.repeat_round(study, 3)
    plan = [(r.kind, r.state, r.units.count(), r.min_alpha) for r in study.rounds.all()]
    assert plan == [("shared", "closed", 2, 0.7), ("shared", "open", 3, 0.7), ("split", "waiting", 3, None)]
    assert "suggested" not in raters_of(study)[0].task()
    rounds.close_round(study, 2)
    rounds.open_round(study, 3, 0.5, waiver="lead: out of time")
    assert study.rounds.get(number=2).waiver == "lead: out of time"


def test_a_further_round_can_take_all_of_the_next(project):
    rounds.close_round(study := team_study(project), 1)
    rounds.repeat_round(study, 4)
    assert ([r.kind for r in study.rounds.all()], loads(study, 2)) == (
        ["shared"] * 2,
        dict.fromkeys("abc", 4),
    )


def test_a_page_that_showed_no_suggestion_is_believed(project):
    study = team_study(project, raters=["a"], rounds=SPLIT)
    rounds.set_suggestions(study, 1, {item.pk: [SENTENCES[0]] for item in study.dataset.items.all()})
    mark_all(raters_of(study)[0], 0, count=1, assisted=False)
    assert not Judgment.objects.get().assisted


def test_no_cause_is_zeros_and_a_flag_alone_is_a_gap(project):
    study = team_study(project, posts=1)
    a, b, c = raters_of(study)
    for body in ({"flagged": True}, {"no_cause": True, "spans": [[0, 3]]}, {"no_cause": "yes"}):
        assert a.put(a.task(), body).status_code == 400
    mark_all(a, no_cause=True, comment="=small talk")
    mark_all(b, flagged=True, comment="spam")
    mark_all(c, 0, flagged=True, comment="unsure")
    rows = [
        (r["rater"], r["cause"], r["no_cause"], r["flagged"], r["comment"])
        for r in exported(study)
        if not r["sentence"]
    ]
    assert rows == [("a", 0, 1, 0, "=small talk"), ("b", None, 0, 1, "spam"), ("c", 1, 0, 1, "unsure")]


def test_each_answer_records_the_guidelines_in_force(project):
    study = team_study(project, rounds=[{"kind": "shared"}])
    a, *_ = raters_of(study)
    mark_all(a, 0, count=1)
    guidelines.publish(study, "Mark feelings only.", "lead")
    assert (a.task()["guidelines"], a.get("guidelines/").json()) == (
        2,
        {"version": 2, "text": "Mark feelings only."},
    )
    mark_all(a, 0, count=1, guidelines=1)  # queued on the device before the change
    mark_all(a, 0, count=1)
    assert list(Judgment.objects.order_by("pk").values_list("guidelines", flat=True)) == [1, 1, 2]
    assert "Mark feelings only." in Client().get(a.rater.get_absolute_url()).text
    assert study.guidelines.get(version=1).text == study.spec.guidelines


def test_a_correction_of_the_sentences_reaches_everyone_and_keeps_all_marks(project):
    study = team_study(project, posts=1, replies=2)
    a, b, _ = raters_of(study)
    mark_all(a, 2)
    task = b.task()
    for change in [{"merge": 16}, {"split": 38}] * 2:
        sentences = b.put(task, change, "sentences/").json()["task"]["sentences"]
    assert [(s["start"], s["end"]) for s in sentences] == [(0, 29), (30, 38), (39, 47)]
    mark_all(b, 1)
    rows = exported(study)
    assert {(row["start"], row["end"]) for row in rows} == {(0, 29), (30, 38), (39, 47)}
    assert [(row["rater"], row["cause"]) for row in rows[:6]] == [
        *zip("aaabbb", [0, 1, 1, 1, 0, 0], strict=True)
    ]
    assert a.get("?number=1").json()["task"]["answer"] == {"spans": [SENTENCES[2]]}


@pytest.mark.parametrize(
    "change", [{"split": 4}, {"split": 99}, {"split": "1"}, {}, {"split": 1, "merge": 1}]
)
def test_a_bad_correction_is_refused(project, change):
    dataset = make_dataset(project, [["id", "post", "reference"], ["p", "cafe\u0301 now", "ok"]])
    rater = raters_of(make_study(dataset, "cause"))[0]
    assert rater.put(rater.task(), change, "sentences/").status_code == 400


def test_suggestions_are_for_split_rounds_only_and_mark_the_answer(project):
    study = team_study(project, rounds=[{"kind": "shared", "posts": 2}, {"kind": "split", "overlap": 0.5}])
    everything = {item.pk: [SENTENCES[0]] for item in study.dataset.items.all()}
    with pytest.raises(InputError, match="split rounds"):
        rounds.set_suggestions(study, 1, everything)
    rounds.close_round(study, 1)
    rounds.open_round(study, 2)
    assert "suggested" not in str([rater.get().json() for rater in raters_of(study)])
    rounds.set_suggestions(study, 2, everything)
    for rater in raters_of(study):
        mark_all(rater, 0)
    rounds.set_suggestions(study, 2, {})
    rows = [row for row in exported(study) if not row["sentence"]]
    annotators = Counter(row["item_id"] for row in rows)
    assert {(annotators[row["item_id"]], row["assisted"]) for row in rows} == {(1, 1), (2, 0)}
    seen = Judgment.objects.filter(assisted=True).first().assignment
    rater = next(r for r in raters_of(study) if r.rater == seen.rater)
    rater.put({"id": seen.pk}, {"spans": [SENTENCES[1]], "revision": 1})
    assert seen.judgments.get(revision=2).assisted


def test_closing_the_study_closes_its_round(project):
    lifecycle.close(study := team_study(project))
    assert [round.state for round in study.rounds.all()] == ["closed", "waiting"]
    assert raters_of(study)[0].get().json() == {"task": None, "closed_rounds": [1], "more": False}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"rounds": [{"kind": "shared"}, {"kind": "split"}]}, "only the last round"),
        ({"quotas": {"a": 1}}, "give one to each"),
        ({"crowd": {"completion_code": "X"}}, "no crowd"),
        ({"rounds": [{"kind": "split", "overlap": 0, "min_alpha": 0.5}]}, "no post in it has two"),
    ],
)
def test_a_bad_plan_is_refused(project, settings, message):
    with pytest.raises(InputError, match=message):
        team_study(project, **settings)
    assert not Study.objects.exists()
