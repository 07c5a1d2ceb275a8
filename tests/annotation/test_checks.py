import pytest

from annotation.models import Rater
from annotation.raters.checks import judge_checks
from annotation.studies.progress import progress_of
from tests.crowds import CODES, CROWD, arrive, attentive, careless, instruction_in, known, work
from tests.factories import POST, corpus_rows, exported, make_dataset, make_study, raters_of

CHECKS = {"attention": 0.2, "gold": 0.2, "repeats": 0.2}
CAUSE = {"use": "gold", "context": POST, "responses": ["Call me."], "causes": ["The flat is cold."]}


@pytest.fixture(params=["ab", "rating", "cause"])
def study(request, project):
    gold = {"ab": known("gold", "gold"), "rating": known("gold", "gold"), "cause": [CAUSE] * 2}
    rows = corpus_rows(20)
    if request.param == "cause":
        rows = [["id", "post", "reference"], *([n, f"Day {n}. {POST}", "Oh."] for n in range(20))]
    crowd = CROWD | CODES | {"tasks_per_rater": 10}
    spec = {"raters_per_item": 1, "crowd": crowd, "checks": CHECKS, "known": gold[request.param]}
    return make_study(make_dataset(project, rows), request.param, **spec)


def test_checks_look_like_tasks_and_never_count(study):
    tasks, reply = work(arrive(study, "careful"))
    assert (len(tasks), sum(bool(instruction_in(task)) for task in tasks)) == (16, 2)
    assert (
        [task["id"] - tasks[0]["id"] + 1 for task in tasks]
        == [task["number"] for task in tasks]
        == [*range(1, 17)]
    )
    shapes = {
        str([(key, type(value)) for key, value in task.items()] + [list(r) for r in task["responses"]])
        for task in tasks
    }
    assert len(shapes) == 1
    assert reply == {"task": None, "completion_code": "C0DE"}
    assert len({(row["item_id"], row["answered_at"]) for row in exported(study, everything=True)}) == 10
    assert progress_of([study])[study].answers == 10
    (found,) = judge_checks(study.spec, study.raters.all()).values()
    assert (found["attention"], found["gold"], len(found["repeat"]), min(found["repeat"]) > 0.6) == (
        [1, 1],
        [1, 1],
        2,
        True,
    )


def test_failing_two_attention_checks_gives_that_code_and_excludes_nobody(study):
    rater = arrive(study, "careless")
    tasks, reply = work(rater, careless)
    assert reply == {"task": None, "completion_code": "F41L"}
    assert (Rater.objects.get().exclusion, progress_of([study])[study].answers) == ("", 10)
    assert rater.put(tasks[-1], careless(rater.protocol, tasks[-1])).json() == reply
    check = next(task for task in tasks if instruction_in(task))
    assert rater.put(check, attentive(rater.protocol, check) | {"revision": 1}).status_code == 428


def test_one_failed_check_is_allowed_and_people_get_checks_in_different_places(project):
    study = make_study(
        make_dataset(project, corpus_rows(10)),
        raters_per_item=8,
        crowd=CROWD | CODES | {"tasks_per_rater": 10},
        checks={"attention": 0.1},
    )
    runs = [work(arrive(study, f"p{n}"), careless) for n in range(8)]
    assert {reply["completion_code"] for _, reply in runs} == {"C0DE"}
    assert len({task["number"] for tasks, _ in runs for task in tasks if instruction_in(task)}) > 1


def test_a_repeat_comes_later_and_in_another_order(project):
    (rater,) = raters_of(
        make_study(make_dataset(project, corpus_rows(12)), raters=["ann"], checks={"repeats": 0.25})
    )
    showings = {}
    for task in work(rater)[0]:
        showings.setdefault(str(task["turns"]), []).append(task)
    repeats = [own for own in showings.values() if len(own) > 1]
    assert len(repeats) == 3
    assert all(b["number"] - a["number"] > 3 and b["responses"] == a["responses"][::-1] for a, b in repeats)


def test_a_checks_sentences_can_be_corrected_like_any(project):
    dataset = make_dataset(project, [["id", "post", "reference"], [1, POST, "Oh."]])
    (rater,) = raters_of(make_study(dataset, "cause", raters=["ann"], checks={"attention": 0.5}))
    for own in rater.rater.assignments.all():
        assert len(rater.put({"id": own.pk}, {"merge": 16}, "sentences/").json()["task"]["sentences"]) == 2
