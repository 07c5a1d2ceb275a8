import csv
import io
import json

import openpyxl
import pyarrow.parquet as pq
import pytest
from django.core.management import CommandError
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from annotation.corpus.exporting import export_dataset
from annotation.files.formulas import guard, unguard
from annotation.files.reading import read_table
from annotation.files.writing import WRITERS, Export
from annotation.studies import lifecycle
from tests.factories import ERF, RaterClient, import_file, make_dataset, make_study, raters_of

FORMULAS = ["=2+3", "+1 same here", "- I feel low", "@someone thanks", "{=2+3}", "'=2+3"]
AWKWARD = [
    *FORMULAS,
    'She said "go", then left;\nI stayed',
    "007",
    "-0.25",
    "a\x0bb _x000D_ \u2028😞",
    " padded ",
]


@pytest.fixture
def awkward(project):
    return make_dataset(
        project, [["id", "context", "reference", "=A"], *([f"-i{n}", t, t, t] for n, t in enumerate(AWKWARD))]
    )


@pytest.mark.parametrize("extension", WRITERS)
def test_export_then_import_gives_the_same_data(project, awkward, command, tmp_path, extension):
    path = tmp_path / f"out.{extension}"
    command("export", "--dataset", "data", "--output", path)
    again = import_file(project, path, "again").dataset
    assert list(export_dataset(again).rows) == list(export_dataset(awkward).rows)


def test_csv_shows_formulas_as_text_and_keeps_numbers(awkward, command):
    header, *rows = csv.reader(io.StringIO(command("export", "--dataset", "data")))
    contexts = [row[1] for row in rows]
    assert {len(row) for row in rows} == {len(header)}
    assert contexts[:4] == ["'" + text for text in FORMULAS[:4]]
    assert {"-0.25", 'She said "go", then left;\nI stayed'} <= set(contexts)


def test_xlsx_holds_no_formula_and_jsonl_is_exact(awkward, command, tmp_path):
    command("export", "--dataset", "data", "--format", "xlsx", "--output", tmp_path / "a.xlsx")
    column = list(openpyxl.load_workbook(tmp_path / "a.xlsx").active["B"])[1:]
    assert {cell.data_type for cell in column} == {"s"}
    assert [cell.value for cell in column[: len(FORMULAS)]] == FORMULAS
    lines = command("export", "--dataset", "data", "--format", "jsonl").strip().split("\n")
    assert [json.loads(line)["context"] for line in lines] == AWKWARD


def test_formulas_in_a_comment_stay_text(project, command):
    texts = FORMULAS[:4]
    study = make_study(
        make_dataset(
            project, [["id", "post", "reply"], *([n, f"{t} so sad", "oh no"] for n, t in enumerate(texts))]
        ),
        "cause",
        raters=["a"],
    )
    rater = RaterClient(study.raters.get())
    while task := rater.task():
        rater.put(task, {"spans": [[0, 2]], "comment": task["text"].removesuffix(" so sad")})
    lifecycle.close(study)
    rows = list(csv.DictReader(io.StringIO(command("export", study.name))))
    assert sorted(row["comment"] for row in rows) == sorted(f"'{text}" for text in texts)
    assert all(row["text"][1:] == texts[int(row["item_id"])] + " so sad" for row in rows)


def test_text_too_long_for_xlsx_is_refused_and_the_old_file_stays(project, command, tmp_path):
    make_dataset(project, [["id", "context"], ["1", "x" * 40_000]])
    (path := tmp_path / "a.xlsx").write_text("earlier")
    with pytest.raises(CommandError, match="Row 2, context: 40,000 characters"):
        command("export", "--dataset", "data", "--output", path)
    assert path.read_text() == "earlier"


@given(st.text("'=+-@ \t1.a", max_size=6))
def test_the_formula_guard_comes_off_exactly(text):
    assert unguard(guard(text)) == text


@pytest.mark.parametrize("extension", WRITERS)
def test_every_format_carries_every_rater(dataset, command, tmp_path, extension):
    study = make_study(dataset, "rating", items=1, raters=["r1", "r2", "r3"])
    for rater, score in zip(raters_of(study), (2, 4, 5), strict=True):
        rater.put(rater.task(), {"scores": [dict.fromkeys(ERF, score)] * 2, "best": 0})
    command("export", study.name, "--output", path := tmp_path / f"out.{extension}")
    if extension == "xlsx":
        header, *cells = openpyxl.load_workbook(path).active.values
        rows = [dict(zip(header, row, strict=True)) for row in cells]
    elif extension == "parquet":
        rows = pq.read_table(path).to_pylist()
    else:
        lines = path.read_text().splitlines()
        rows = list(csv.DictReader(lines) if extension == "csv" else map(json.loads, lines))
    assert list(rows[0])[:5] == ["item_id", "rater", "system", "criterion", "score"]
    scores = {
        r["rater"]: int(r["score"]) for r in rows if (r["system"], r["criterion"]) == ("sysA", "empathy")
    }
    assert scores == {"r1": 2, "r2": 4, "r3": 5}


STORABLE = st.text(
    st.characters(codec="utf-8", exclude_characters="\0\r") | st.sampled_from("='\n\t\",_x0"), max_size=8
)


@pytest.mark.parametrize("extension", WRITERS)
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(rows=st.lists(st.tuples(STORABLE, STORABLE), min_size=1, max_size=4))
def test_any_text_comes_back_from_any_format(tmp_path, extension, rows):
    export = Export(["item_id", "context", "response"], [(str(n), *row) for n, row in enumerate(rows)])
    with (path := tmp_path / f"out.{extension}").open("wb") as target:
        WRITERS[extension](export, target)
    assert [tuple(cells) for _, cells in read_table(path, {"itemid"}).rows] == export.rows


def test_a_parquet_columns_type_is_that_of_all_its_rows(monkeypatch):
    monkeypatch.setattr("annotation.files.writing.PARQUET_ROWS", 1)
    WRITERS["parquet"](
        Export(["seconds", "spans"], [(None, []), (2, [[0, 1]]), (2.5, None)]), buffer := io.BytesIO()
    )
    assert pq.ParquetFile(buffer).read().to_pydict() == {
        "seconds": [None, 2, 2.5],
        "spans": [[], [[0, 1]], None],
    }


def test_preference_pairs_follow_the_majority(dataset, command, researcher):
    study = make_study(dataset, items=3, raters=["r1", "r2", "r3"])
    votes = {}
    for rater in raters_of(study):
        while task := rater.task():
            warm = [one["text"].startswith("warm") for one in task["responses"]].index(True)
            own = votes.setdefault(
                task["turns"][0]["text"],
                [["plain", "plain", "warm"], ["warm", "plain", "tie"], ["warm"] * 3][len(votes) % 3],
            )
            choice = {"warm": warm, "plain": 1 - warm, "tie": "tie"}[own.pop()]
            rater.put(task, {"choices": {"empathy": choice, "coherence": "tie", "informativeness": 0}})
    rows = [json.loads(line) for line in command("export", study.name, "--pairs").splitlines()]
    assert sorted((r["chosen"][:4], r["rejected"][:4], r["chosen_system"], r["votes_for"]) for r in rows) == [
        ("plai", "warm", "sysB", 2),
        ("warm", "plai", "sysA", 3),
    ]
    assert {row["prompt"] for row in rows} < votes.keys()
    assert researcher.get(f"/studies/{study.pk}/export/?format=jsonl&pairs=coherence").getvalue() == b""


@pytest.mark.parametrize(
    ("rows", "kind"),
    [
        ([["id", "post"], ["p", "One.\nTwo."]], "posts"),
        ([["id", "reference", "response"], ["a", "Oh", "No"]], "dialogues"),
    ],
)
def test_posts_and_outputs_without_contexts_come_back_as_they_were(project, command, tmp_path, rows, kind):
    make_dataset(project, rows)
    command("export", "--dataset", "data", "--output", path := tmp_path / "a.csv")
    assert import_file(project, path, "again").dataset.kind == kind
    assert command("export", "--dataset", "again") == command("export", "--dataset", "data")
