import pytest
from django.core.management import CommandError

from annotation.models import Study
from evaluation.comparison.published import TABLES
from evaluation.metrics.reasoning import word_f1
from generation.jobs import states
from generation.models import Job
from tests.chat_server import error
from tests.factories import import_file, write_csv


@pytest.fixture
def compare(dialogues, as_json, chat_server, tiny_encoder, tiny_t5):
    def compare(*options):
        settings = {"model": "mock", "api": chat_server.url, "encoder": tiny_encoder, "t5_model": tiny_t5}
        settings |= {"bertscore_model": tiny_encoder, "bertscore_layer": 1}
        changes = (f"--set={name}={value}" for name, value in settings.items())
        return as_json("compare", "--dataset", "ed", "--name", "fu", *changes, *options)

    return compare


def test_word_f1_leaves_out_stop_words():
    assert word_f1("to comfort the friend; to help", "to help a friend cope; Help") == pytest.approx(
        200 * 2 / 7
    )
    assert word_f1("to be", "to be") == 0


def test_every_published_row_has_a_value_for_each_column():
    assert all(len(row.split()) == len(keys) for _, _, keys, rows in TABLES.values() for row in rows.values())


def test_one_action_runs_the_whole_comparison_and_resumes(
    researcher, project, dialogues, compare, chat_server, tmp_path
):
    baseline = [["item_id", "CEM"], *([key, "i am sorry"] for key in ("c8#2", "c8#4", "c9#2", "c9#4"))]
    import_file(project, write_csv(tmp_path / "cem.csv", baseline), "ed")
    import_file(project, write_csv(tmp_path / "moel.csv", [["item_id", "moel"], ["c8#2", "oh"]]), "ed")
    counted = compare("--count-tokens")
    assert (chat_server.requests, dialogues.samples.count()) == ([], 0)
    chat_server.answer = lambda request, _: (
        "what happened post" in request["messages"][-1]["content"] and error(429, type="insufficient_quota")
    )
    with pytest.raises(CommandError, match=r"The step “.*” stopped. The account's quota"):
        compare()
    finished = set(Job.objects.filter(state="done").values_list("pk", "attempt"))
    assert (len(finished) > 1, Study.objects.count()) == (True, 0)
    chat_server.answer = lambda *_: None
    result = compare()
    assert finished < set(Job.objects.filter(state="done").values_list("pk", "attempt"))

    assert len({str(request["messages"]) for request in chat_server.requests}) == counted["requests"]
    tables = {table["title"].split(":")[0]: table for table in result["tables"]}
    assert {name: table["items"] for name, table in tables.items()} == {
        "Table 1": 4,
        "Table 3": 2,
        "Table 4": 2,
        "Table 6": 4,
        "Table 9": 4,
    }
    assert [row["label"] for row in tables["Table 6"]["rows"]] == ["CEM", "t5", "t5-user", "t5-user-system"]
    assert [cell["published"] for cell in tables["Table 6"]["rows"][3]["cells"][:2]] == ["13.07", "10.53"]
    assert result["notes"][-1] == "Left out, for lacking a response to some of these items: “moel”."
    cells = {cell["key"]: cell["value"] for cell in tables["Table 1"]["rows"][0]["cells"]}
    # "to comfort; to rest" shares "rest" with "about …; to rest", whose other words are 2 or 3.
    assert cells["intent_f1"] == pytest.approx((200 / 5 + 200 / 6) / 2)
    assert [study.spec.systems for study in Study.objects.order_by("pk")] == [
        ["fu few-shot-causality k=2", "fu few-shot k=2"],
        ["fu t5-user-system", "CEM"],
    ]
    page = researcher.get(Job.objects.get(kind="comparison").get_absolute_url()).text
    assert all(
        words in page
        for words in ("Table 6", "13.07", "50.7 / 36.0 / 13.3", "Failed parses", "Train t5-user")
    )
    with pytest.raises(CommandError, match="already has a sample or systems named “fu”"):
        compare()


def test_a_sweep_over_k_is_one_action(compare):
    result = compare("--methods", "few-shot-causality", "--k", "2,3,4,5,6", "--turns", "single")
    assert [row["label"][-3:] for row in result["tables"][0]["rows"]] == ["k=2", "k=3", "k=4", "k=5", "k=6"]


def test_a_step_belongs_to_its_comparison(researcher, project):
    parent = Job.objects.create(project=project, kind="comparison", spec={}, state="running")
    step = Job.objects.create(project=project, kind="t5", spec={}, parent=parent, heartbeat=states.UNSENT)
    assert states.to_send_again(["cpu"]) == []
    researcher.post(f"/jobs/{parent.pk}/cancel/")
    researcher.post(f"/jobs/{step.pk}/retry/")
    assert list(Job.objects.order_by("pk").values_list("state", flat=True)) == ["queued", "cancelled"]


@pytest.mark.parametrize("setting", ["commonsense=chat", "commonsense_api=http://127.0.0.1:9/v1"])
def test_atomic_rows_never_override_another_source_of_commonsense(compare, tmp_path, setting):
    with pytest.raises(CommandError, match="Give them or name one, not both"):
        compare("--atomic", tmp_path / "atomic.tsv", f"--set={setting}")
