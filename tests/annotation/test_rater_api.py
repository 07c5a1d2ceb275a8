import pytest
from django.db import IntegrityError, connection, transaction
from django.test import Client

from annotation.models import Assignment, Judgment
from annotation.raters import queries
from annotation.studies import lifecycle
from tests.factories import (
    AB,
    ERF,
    answer_for,
    corpus_rows,
    exported,
    finish,
    import_file,
    make_dataset,
    make_study,
    raters_of,
)

FIRST, SECOND = ({"choices": dict.fromkeys(AB, side)} for side in (0, 1))
SCORES = dict.fromkeys(ERF, 4)


@pytest.fixture
def rater(dataset):
    return raters_of(make_study(dataset, items=5))[0]


def annotator_of(project, post):
    return raters_of(
        make_study(make_dataset(project, [["id", "post", "reference"], ["p", post, "ok"]]), "cause")
    )[0]


def test_reloading_keeps_answers_the_open_task_and_its_order(rater):
    third = rater.answer(2)["task"]
    assignments = Assignment.objects.count()
    assert [rater.task() for _ in range(3)] == [third] * 3
    assert (third["number"], Judgment.objects.count(), Assignment.objects.count()) == (3, 2, assignments)


def test_a_save_returns_the_next_two_tasks_and_the_end_is_null(rater):
    following = rater.get().json()["next"]
    assert rater.answer(1)["task"] == following
    assert rater.answer() == rater.get().json() == {"task": None}


def test_the_same_answer_twice_changes_nothing(rater):
    task = rater.task()
    replies = [rater.put(task, FIRST | {"seconds": seconds}) for seconds in (3, 9)]
    assert replies[0].json() == replies[1].json()
    assert (replies[1].status_code, replies[1].json()["task"]["number"], Judgment.objects.get().seconds) == (
        200,
        2,
        3,
    )


def test_the_database_itself_refuses_a_second_first_answer(rater):
    rater.answer(1)
    with pytest.raises(IntegrityError), transaction.atomic():
        Judgment.objects.create(assignment=Judgment.objects.get().assignment, revision=1, answer={})


def test_a_stale_tab_gets_a_conflict_and_a_revision_keeps_the_old_answer(project):
    annotator = annotator_of(project, "Bad week. No sleep.")
    task = annotator.task()
    annotator.put(task, {"spans": [[0, 9]]})
    for stale in ({}, {"revision": 0}, {"revision": 2}):
        refused = annotator.put(task, {"spans": [[10, 19]], **stale})
        assert (refused.status_code, refused.json()["revision"]) == (409, 1)
    assert annotator.put(task, {"spans": [[10, 19]], "revision": 1})["Answer-Revision"] == "2"
    assert [row["cause"] for row in exported(annotator.rater.study)] == [0, 1]
    assert [j.answer["spans"] for j in Judgment.objects.order_by("revision")] == [[[0, 9]], [[10, 19]]]


@pytest.mark.parametrize("protocol", ["ab", "rating", "cause"])
def test_going_back_shows_the_answer_as_it_was_given(dataset, protocol):
    rater = raters_of(make_study(dataset, protocol))[0]
    task = rater.task()
    rater.put(task, body := answer_for(protocol, task))
    assert (
        rater.get("?number=1").json()
        == rater.get(f"{task['id']}/").json()
        == {"task": task | {"revision": 1, "answer": body}}
    )


def test_answers_are_stored_against_systems_not_positions(dataset):
    rows = exported(finish(make_study(dataset)))
    assert {row["winner"] for row in rows if row["criterion"] == "empathy"} == {"sysA", "tie"}
    assert {row["position"] for row in rows} == {0, 1}
    rows = exported(finish(make_study(dataset, "rating", systems=["sysB", "reference", "sysA"])))
    assert {row["system"] for row in rows if row["criterion"] == "most_supportive" and row["score"]} == {
        "sysA"
    }
    assert {row["score"] for row in rows if (row["system"], row["criterion"]) == ("sysA", "empathy")} == {
        4,
        5,
    }


@pytest.mark.parametrize("protocol", ["ab", "rating"])
def test_nothing_that_reaches_a_rater_names_a_system(dataset, protocol):
    primary = {"a": "sysA", "b": "reference", "criterion": "empathy"}
    study = make_study(dataset, protocol, name="sysA trial", systems=["sysA", "reference"], primary=primary)
    rater = raters_of(study)[0]
    task = rater.task()
    assert set(task) == {"id", "number", "total", "revision", "responses", "turns"}
    assert all(set(response) == {"text"} for response in task["responses"])
    page = Client().get(rater.rater.get_absolute_url())
    for response in (page, rater.put(task, answer_for(protocol, task)), rater.get("?number=1")):
        assert b"sysA" not in response.content
        assert b"reference" not in response.content


def test_a_draft_follows_the_rater_and_cannot_outlive_its_answer(rater):
    task, draft = rater.task(), {"choices": {"empathy": 1}}
    assert rater.put(task, {"draft": draft}, "draft/").status_code == 204
    assert (rater.task()["draft"], Judgment.objects.count()) == (draft, 0)
    rater.put(task, FIRST)
    rater.put(task, {"draft": draft}, "draft/")
    assert "draft" not in rater.get("?number=1").json()["task"]
    assert rater.put(task, {"draft": {"x": "y" * 200_000}}, "draft/").status_code == 400


@pytest.mark.parametrize(
    ("protocol", "body", "message"),
    [
        ("ab", "{", "not valid JSON"),
        ("ab", [], "must be a JSON object"),
        ("ab", {"choices": {"empathy": 0}}, "no answer for “coherence”"),
        ("ab", {"choices": FIRST["choices"] | {"style": 0}}, "“style”, which this study does not ask"),
        ("ab", {"choices": dict.fromkeys(AB, 2)}, "must be 0, 1"),
        ("ab", {"choices": dict.fromkeys(AB, True)}, "must be 0, 1"),
        ("ab", FIRST | {"seconds": -1}, "seconds"),
        ("ab", FIRST | {"revision": "x"}, "revision"),
        ("rating", {"scores": [SCORES], "best": 0}, "each of the 2 responses"),
        ("rating", {"scores": [SCORES, SCORES | {"fluency": 6}], "best": 0}, "from 1 to 5"),
        ("rating", {"scores": [SCORES, SCORES | {"fluency": 3.5}], "best": 0}, "whole number"),
        ("rating", {"scores": [SCORES] * 2}, "best must be"),
        ("rating", {"scores": [SCORES] * 2, "best": -1}, "best must be"),
        ("cause", {"spans": []}, "at least one"),
        ("cause", {"spans": [[5, 5]]}, "start < end"),
        ("cause", {"spans": [[0, 999]]}, "start < end"),
        ("cause", {"spans": [[3, 4]]}, "only white space"),
        ("cause", {"spans": ["ab"]}, "must be [start, end]"),
    ],
)
def test_a_bad_answer_is_refused_with_its_cause(dataset, protocol, body, message):
    rater = raters_of(make_study(dataset, protocol))[0]
    response = rater.put(rater.task(), body)
    assert (response.status_code, Judgment.objects.count()) == (400, 0)
    assert message in response.json()["detail"]


def test_a_token_reaches_its_own_tasks_only(dataset):
    first, second, _ = raters_of(make_study(dataset))
    task = first.task()
    attempts = [
        second.put(task, FIRST),
        second.get(f"{task['id']}/"),
        second.put(task, {"draft": {}}, "draft/"),
    ]
    assert [response.status_code for response in [*attempts, first.get(f"{10**30}/")]] == [404] * 4
    for headers in ({}, {"Authorization": "Bearer nope"}, {"Authorization": first.rater.token}):
        assert Client(headers=headers).get("/api/v1/task/").status_code == 401
    assert Client().get("/r/nope/").status_code == 404


def test_only_an_open_study_takes_answers_but_a_repeat_is_always_acknowledged(dataset):
    study = make_study(dataset, launched=False)
    rater = raters_of(study)[0]
    assert rater.get().status_code == 423
    lifecycle.launch(study)
    tasks = rater.get().json()
    rater.put(tasks["task"], FIRST)
    for stop, status in ((lifecycle.pause, 423), (lifecycle.close, 410)):
        stop(study)
        replies = rater.get(), rater.put(tasks["next"], SECOND), rater.put(tasks["task"], FIRST)
        assert [reply.status_code for reply in replies] == [status, status, 200]
    assert Judgment.objects.count() == 1


def test_offsets_count_code_points_and_are_checked_against_the_words(project):
    annotator = annotator_of(project, "So tired 😞😞 my dog died.")
    task = annotator.task()
    assert task["sentences"] == [{"start": 0, "end": 24}]
    assert annotator.put(task, {"spans": [[14, 24]], "quotes": ["my dog died"]}).status_code == 400
    assert annotator.put(task, {"spans": [[12, 23]], "quotes": ["my dog died"]}).status_code == 200
    assert exported(annotator.rater.study)[0]["spans"] == "[[12,23]]"


def test_crlf_becomes_lf_and_exported_offsets_index_the_exported_text(project, tmp_path):
    (path := tmp_path / "a.csv").write_bytes(
        b'id,post,reference\r\np,"Bad week.\r\nNo sleep.\r\nI lost my job.",ok\r\n'
    )
    dataset = import_file(project, path).dataset
    annotator = raters_of(study := make_study(dataset, "cause"))[0]
    annotator.put(annotator.task(), {"spans": [[20, 33]], "quotes": ["I lost my job"]})
    text, rows = dataset.items.get().context, exported(study)
    assert [(row["sentence"], row["cause"]) for row in rows] == [(0, 0), (1, 0), (2, 1)]
    assert (
        [text[row["start"] : row["end"]] for row in rows] == [row["text"] for row in rows] == text.split("\n")
    )


def test_a_save_takes_a_fixed_number_of_statements(rater, django_assert_num_queries):
    task = rater.task()
    with django_assert_num_queries(9):  # seven, and the test's savepoint in place of BEGIN and COMMIT
        rater.put(task, FIRST)


@pytest.mark.parametrize(
    "name",
    ["IDENTIFY", "OPEN_TASKS", "TASK_BY_ID", "TASK_BY_NUMBER", "TOUCH_RATER", "SET_REVISION", "SET_DRAFT"],
)
def test_no_statement_scans_or_sorts(project, name):
    make_study(make_dataset(project, corpus_rows(300)))
    query = getattr(queries, name)
    values = [None, None, 1] if name == "TOUCH_RATER" else ["1"] * query.count("%s")
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":  # it rightly scans tables as small as these
            cursor.execute("SET LOCAL enable_seqscan = off; SET LOCAL enable_sort = off")
        cursor.execute(f"{connection.ops.explain_query_prefix()} {query}", values)
        plan = "\n".join(str(row[-1]) for row in cursor.fetchall())
    assert not any(step in plan for step in ("SCAN", "TEMP B-TREE", "Seq Scan", "Sort")), plan
    assert name != "OPEN_TASKS" or "open_assignments" in plan, plan
