import csv
import io
import json

import openpyxl
import pytest
from django.core.management import CommandError
from hypothesis import given
from hypothesis import strategies as st

from annotation.corpus.exporting import export_dataset
from annotation.files.formulas import guard, unguard
from tests.factories import ERF, import_file, make_dataset, make_study, raters_of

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


@pytest.mark.parametrize("extension", ["csv", "jsonl", "xlsx"])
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


def test_text_too_long_for_xlsx_is_refused_and_the_old_file_stays(project, command, tmp_path):
    make_dataset(project, [["id", "context"], ["1", "x" * 40_000]])
    (path := tmp_path / "a.xlsx").write_text("earlier")
    with pytest.raises(CommandError, match="Row 2, context: 40,000 characters"):
        command("export", "--dataset", "data", "--output", path)
    assert path.read_text() == "earlier"


@given(st.text("'=+-@ \t1.a", max_size=6))
def test_the_formula_guard_comes_off_exactly(text):
    assert unguard(guard(text)) == text


@pytest.mark.parametrize("extension", ["csv", "jsonl", "xlsx"])
def test_every_format_carries_every_rater(dataset, command, tmp_path, extension):
    study = make_study(dataset, "rating", items=1, raters=["r1", "r2", "r3"])
    for rater, score in zip(raters_of(study), (2, 4, 5), strict=True):
        rater.put(rater.task(), {"scores": [dict.fromkeys(ERF, score)] * 2, "best": 0})
    command("export", study.name, "--output", path := tmp_path / f"out.{extension}")
    if extension == "xlsx":
        header, *cells = openpyxl.load_workbook(path).active.values
        rows = [dict(zip(header, row, strict=True)) for row in cells]
    else:
        lines = path.read_text().splitlines()
        rows = list(csv.DictReader(lines) if extension == "csv" else map(json.loads, lines))
    assert list(rows[0])[:5] == ["item_id", "rater", "system", "criterion", "score"]
    scores = {
        r["rater"]: int(r["score"]) for r in rows if (r["system"], r["criterion"]) == ("sysA", "empathy")
    }
    assert scores == {"r1": 2, "r2": 4, "r3": 5}
