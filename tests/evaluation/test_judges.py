import csv
import io

import pytest
from django.core.management import CommandError

from annotation.studies.drafting import complete
from annotation.studies.spec import StudySpec
from evaluation.judges.prompts import lines_for, read_reply
from generation.models import Job
from tests.chat_server import completion, like_the_raters
from tests.factories import corpus_rows, exported, finish, make_dataset, make_study, run_job, write_csv


@pytest.fixture
def judged(project, chat_server, as_json):
    def run(protocol="ab", answer=like_the_raters):
        study = finish(
            make_study(make_dataset(project, corpus_rows(50)), protocol, items=32, guidelines="Be fair.")
        )
        before, chat_server.answer = exported(study), answer
        found = as_json("judge", "--study", study.name, "--model", "mock", "--set", f"api={chat_server.url}")
        assert exported(study) == before
        return study, found

    return run


def test_a_judge_does_the_study_blind_in_both_orders(judged, chat_server, researcher):
    study, found = judged()
    assert (found["items"], found["screens"], found["unread"], len(chat_server.requests)) == (50, 100, 0, 100)
    system, user = (message["content"] for message in chat_server.requests[0]["messages"])
    assert (
        system.startswith("Be fair.")
        and study.spec.criteria[0].definition in system
        and "sysA" not in system + user
    )
    empathy, _, informativeness = found["criteria"]
    assert [(one["order_consistency"], one["first_position"]) for one in (empathy, informativeness)] == [
        (1, 0.5),
        (0, 1),
    ]
    wins = [row["winner"] == "sysA" for row in exported(study) if row["criterion"] == "empathy"]
    assert empathy["with_people"]["raw_agreement"] == pytest.approx(sum(wins) / len(wins))
    assert [one["alt_test"]["passed"] for one in (empathy, informativeness)] == [True, False]
    (mean,) = empathy["means"]
    assert (mean["items"], mean["judge_only"], mean["judge"]) == (32, 18, 1)
    assert mean["estimate"] == pytest.approx(sum(wins) / len(wins))
    page = researcher.get(f"/studies/{study.pk}/judges/").text
    assert "model-labelled" in page and "passes: 100% of raters" in page


def test_a_judges_export_is_never_pooled_and_gives_the_same_figures(
    judged, researcher, as_json, command, tmp_path
):
    study, found = judged("rating")
    assert [one["criterion"] for one in found["criteria"]] == [
        "empathy",
        "relevance",
        "fluency",
        "most_supportive",
    ]
    assert found["criteria"][0]["with_people"]["alpha"] > 0.7
    (judge := tmp_path / "judge.csv").write_bytes(
        researcher.get(f"/jobs/{found['job']}/judge/export/").getvalue()
    )
    command("export", study.name, "--output", people := tmp_path / "people.csv")
    assert as_json("analyze", people, "--judge", judge)["judges"][0]["criteria"] == found["criteria"]
    with pytest.raises(CommandError, match="is model-labelled"):
        as_json("analyze", judge)
    rows = [row for path in (people, judge) for row in csv.DictReader(io.StringIO(path.read_text()))]
    columns = [*rows[0], "model_labelled"]
    mixed = write_csv(
        tmp_path / "mixed.csv", [columns, *([row.get(name, "") for name in columns] for row in rows)]
    )
    assert as_json("analyze", mixed) == as_json("analyze", people)
    assert "mock did the task in both orders on 50 items" in command("report", study.name)


def test_unreadable_replies_are_asked_for_again_and_then_left_out(judged):
    def vague(request, number):
        asked = request["messages"][1]["content"]
        stubborn = "week 7." in asked or ("week 8." in asked and "Write only" not in asked)
        return completion("Both are nice.") if stubborn else like_the_raters(request, number)

    assert judged(answer=vague)[1]["unread"] == 2


def test_a_judge_that_never_answers_fails_with_its_reply(judged):
    with pytest.raises(CommandError, match="The last: “Hello”"):
        judged(answer=lambda request, number: completion("Hello"))


def test_a_local_judge_can_only_give_possible_answers_and_a_draft_has_none(
    dataset, researcher, tiny_model, monkeypatch
):
    monkeypatch.setattr("evaluation.judges.views.enqueue", lambda job: job)
    form = {
        "model": tiny_model,
        "further_items": 0,
        "epsilon": 0.1,
        "thinking_tokens": 0,
        "concurrency": 8,
        "token_cap": 9,
    }
    draft = make_study(dataset, launched=False, name="draft")
    assert "once it is launched" in researcher.post(f"/studies/{draft.pk}/judges/", form).text
    criteria = [{"key": "sad", "low": 0, "high": 10}]
    study = make_study(dataset, "rating", items=2, guidelines="Hi", criteria=criteria)
    researcher.post(f"/studies/{study.pk}/judges/", form)
    job = run_job(Job.objects.get())
    assert (job.error, job.result["screens"], job.result["unread"], len(job.result["rows"])) == ("", 4, 0, 16)


@pytest.mark.parametrize(
    ("reply", "choice"),
    [
        ("empathy: 2", 1),
        ("<think>empathy: 1</think>\n1. **Empathy**: [Response 2], since it is warm.", 1),
        ("Empathy: TIE.", "tie"),
        ("empathy: 1, 2 or tie", None),
        ("empathy: 3", None),
        ("empathy: 1.5", None),
        ("I would say empathy: 1", None),
    ],
)
def test_only_one_clear_choice_is_read_from_a_reply(reply, choice):
    spec = complete(StudySpec(name="s", dataset="d", protocol="ab", systems=["a", "b"], criteria=["empathy"]))
    assert read_reply(reply, lines_for(spec, 2)) == (choice and {"choices": {"empathy": choice}})
