import io

import openpyxl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError

from annotation.models import Judgment
from annotation.studies import lifecycle
from tests.factories import ERF, corpus_rows, exported, make_dataset, make_study, raters_of, write_csv

TYPED = {"warm": 453, "plain": "3,2,1", "cold": " 1 2  5 "}
SCORES = {"sysA": [4, 5, 3], "sysB": [3, 2, 1], "sysC": [1, 2, 5]}


@pytest.fixture
def study(project):
    rows = corpus_rows(6)
    rows[1][1] = "=2+3"
    return make_study(make_dataset(project, rows), "rating", systems=list(SCORES), raters=["ann", "bo"])


@pytest.fixture
def filled(study, command, tmp_path):
    """The rows of Ann's workbook, as she hands it back."""
    command("workbook", study.name, "ann", "--output", path := tmp_path / "ann.xlsx")
    book = openpyxl.load_workbook(path)
    assert {cell.data_type for cell in book.active["B"]} == {"s"}
    assert not any("sysA" in str(row) or study.name in str(row) for sheet in book for row in sheet.values)
    header, *rows = map(list, book.active.values)
    assert header == [
        "Index #",
        "Speaker text",
        "Response 1",
        "Response 2",
        "Response 3",
        "ERF of 1",
        "ERF of 2",
        "ERF of 3",
        "Most Supportive",
        "Key",
    ]
    for row in rows:
        styles = [text.split()[0] for text in row[2:5]]
        row[5:9] = *map(TYPED.get, styles), styles.index("warm") + 1
    return [header, *rows]


def as_workbook(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(buffer := io.BytesIO())
    return SimpleUploadedFile("back.xlsx", buffer.getvalue())


def test_a_workbook_comes_back_unshuffled_even_sorted_and_twice(study, filled, researcher):
    assert len({row[2].split()[0] for row in filled[1:]}) == 3
    url = f"/studies/{study.pk}/raters/{study.raters.get(name='ann').pk}/"
    assert researcher.get(f"{url}?workbook").getvalue()[:2] == b"PK"
    for new in (6, 0):
        page = researcher.post(url, {"workbook": as_workbook([filled[0], *filled[:0:-1]])}, follow=True)
        assert f"Saved {new} answers" in page.text
    assert Judgment.objects.count() == 6
    assert {(row["system"], row["criterion"], row["score"]) for row in exported(study)} == {
        (system, criterion, score)
        for system, own in SCORES.items()
        for criterion, score in zip([*ERF, "most_supportive"], [*own, system == "sysA"], strict=True)
    }


@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [
        (5, "45", "row 7: ERF of 1: “45” is not 3 whole numbers"),
        (6, "463", "ERF of 2: “463” gives Relevance a 6, outside 1 to 5"),
        (7, "", "ERF of 3 is empty"),
        (8, "4", "Most Supportive: “4” is not one of 1, 2, 3"),
    ],
)
def test_one_bad_cell_saves_nothing(study, filled, command, tmp_path, column, cell, message):
    filled[-1][column] = cell
    with pytest.raises(CommandError, match=message):
        command("workbook", study.name, "ann", "--read", write_csv(tmp_path / "back.csv", filled))
    assert not Judgment.objects.exists()


def test_another_raters_workbook_and_a_closed_study_are_refused(study, filled, command, tmp_path):
    path = write_csv(tmp_path / "back.csv", filled)
    with pytest.raises(CommandError, match="someone else's workbook"):
        command("workbook", study.name, "bo", "--read", path)
    lifecycle.close(study)
    with pytest.raises(CommandError, match="has closed"):
        command("workbook", study.name, "ann", "--read", path)


def test_an_ab_test_half_done_online_and_half_offline(dataset, command, tmp_path):
    study = make_study(dataset, raters=["ann"])
    raters_of(study)[0].answer(4)
    command("workbook", study.name, "ann", "--output", path := tmp_path / "ann.xlsx")
    header, first, second = map(list, openpyxl.load_workbook(path).active.values)
    first[4:7] = 1 if first[2].startswith("plain") else 2, "Tie", "Response 1"
    assert (
        command(
            "workbook", study.name, "ann", "--read", write_csv(tmp_path / "b.csv", [header, first, second])
        )
        == "Saved 1 answer.\n"
    )
    item = f"i{first[2].split()[-1]}"
    assert [row["winner"] for row in exported(study) if row["item_id"] == item][:2] == ["sysB", "tie"]
    assert raters_of(study)[0].task()["number"] == 6


def test_no_workbook_before_consent(dataset, command, tmp_path):
    study = make_study(dataset, raters=["ann"], steps={"consent": "May we?"})
    with pytest.raises(CommandError, match="consent"):
        command("workbook", study.name, "ann", "--output", tmp_path / "a.xlsx")
    assert not list(tmp_path.iterdir())
