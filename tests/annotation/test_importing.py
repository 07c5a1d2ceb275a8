import json

import pytest

from annotation.corpus import importing, storing
from annotation.corpus.exporting import export_dataset
from annotation.errors import InputError
from annotation.models import Dataset, Item, Response
from tests.factories import corpus_rows, import_file, make_dataset, make_study, write_csv

LONG = ["item_id", "context", "reference", "system", "response"]


def rows_of(dataset):
    return [list(row) for row in export_dataset(dataset).rows]


def test_long_and_wide_files_give_the_same_dataset(project):
    long = [LONG, ["1", "Hi", "ref", "A", "a"], ["1", "Hi", "ref", "B", ""]]
    long += [["2", "Yo", "", "A", ""], ["2", "Yo", "", "B", "b"]]
    wide = [
        ["Item ID", "Context", "Reference", "A", "B"],
        ["1", "Hi", "ref", "a", ""],
        ["2", "Yo", "", "", "b"],
    ]
    assert rows_of(make_dataset(project, long)) == rows_of(make_dataset(project, wide, "wide")) == long[1:]


def test_a_wide_file_keeps_its_numeric_columns_as_attributes(project):
    dataset = make_dataset(project, [["id", "context", "A", "age", "emotion"], ["1", "Hi", "a", "31", "sad"]])
    item = dataset.items.get()
    assert (list(dataset.system_ids()), item.attributes.get().value, item.emotion) == (["A"], "31", "sad")


def test_rows_with_different_references_give_an_item_several(project):
    rows = [LONG, ["1", "Hi", "first", "A", "a"], ["1", "Hi", "second", "A", "a"]]
    assert rows_of(make_dataset(project, rows)) == rows[1:]


def test_own_columns_stay_with_the_item_response_or_reference_that_they_describe(project):
    header = [*LONG, "topic", "seed", "level"]
    rows = [["1", "Hi", ref, s, "a", "work", f"seed {s}", f"level {ref}"] for ref in "xy" for s in "AB"]
    dataset = make_dataset(project, [[*header, "row"], *([*row, str(n)] for n, row in enumerate(rows))])
    assert (export_dataset(dataset).columns, rows_of(dataset)) == (header, rows)


def test_a_misspelt_or_unknown_role_is_named_rather_than_guessed(project):
    with pytest.raises(InputError, match="no column for system"):
        make_dataset(project, [["id", "context", "sytem", "response"], ["1", "Hi", "A", "a"]])
    with pytest.raises(InputError, match=r"“notes” was taken for one system's responses.*--map"):
        make_dataset(
            project, [["id", "post", "reply", "notes"], ["1", "Hi", "x", "a"], ["1", "Hi", "y", "b"]]
        )
    dataset = make_dataset(project, [["id", "context", "annotator_id", "ours"], ["1", "Hi", "w7", "a"]])
    assert list(dataset.system_ids()) == ["ours"]


def test_outputs_without_contexts_load_for_scoring_and_can_gain_them(project):
    dataset = make_dataset(project, [["id", "generated", "true", "ER_g"], [0, "oh no", "Are you hurt?", 1]])
    assert (list(dataset.system_ids()), dataset.has_contexts) == (["reference", "generated"], False)
    with pytest.raises(InputError, match="no contexts to show raters"):
        make_study(dataset, systems=["reference", "generated"])
    make_dataset(project, [["id", "context"], [0, "I crashed."]])
    assert make_study(dataset, systems=["reference", "generated"]).units.count() == 1
    with pytest.raises(InputError, match="no column for context"):
        make_dataset(
            project, [["id", "generated", "true", "contxt"], [0, "oh no", "Ouch", "I fell."]], "typo"
        )


def test_a_later_file_fills_in_a_split(project, dataset):
    make_dataset(project, [["id", "split"], ["i1", "test"]])
    assert dataset.items.get(split="test").key == "i1"


def test_json_lists_are_turns_and_references(project, tmp_path):
    path = tmp_path / "a.jsonl"
    path.write_text(json.dumps({"item_id": 7, "context": ["Hi", "Hello", "Sad"], "reference": ["x", "y"]}))
    dataset = import_file(project, path).dataset
    assert [row[:3] for row in rows_of(dataset)] == [
        ["7", "Hi\nHello\nSad", "x"],
        ["7", "Hi\nHello\nSad", "y"],
    ]


def test_columns_can_be_mapped(project, tmp_path):
    path = write_csv(tmp_path / "a.csv", [["No.", "Said", "topic", "Bot"], ["1", "Hi", "work", "a"]])
    dataset = import_file(
        project, path, chosen={"No.": "item_id", "Said": "context", "topic": "metadata"}
    ).dataset
    assert rows_of(dataset) == [["1", "Hi", "", "Bot", "a", "work"]]


def test_posts_are_told_from_dialogues_without_touching_the_text(project):
    dataset = make_dataset(project, [["id", "text"], ["p1", " First line.\n\nSecond line. "]])
    assert (dataset.kind, dataset.items.get().context) == ("posts", " First line.\n\nSecond line. ")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (["", "Hi", "r", "A", "a"], "row 3: item_id is empty"),
        (["1", "Other", "r", "B", "b"], "row 3: item “1” has another context than in row 2"),
        (["1", "Hi", "r", "a", "changed"], "row 3: “A” has two different responses"),
        (["2", "Hi", "r", "", "b"], "row 3: it has a response, but system is empty"),
        (["2", "Hi", "r", "Tie", "b"], "row 3: a system cannot be called “Tie”"),
        (["2", " ", "r", "A", "b"], "row 3: item “2” has no context"),
        (["2" * 201, "Hi", "r", "A", "b"], "row 3: the name .* is longer than 200"),
    ],
)
def test_one_bad_row_stops_the_whole_import(project, row, message):
    with pytest.raises(InputError, match=message):
        make_dataset(project, [LONG, ["1", "Hi", "r", "A", "a"], row])
    assert not Dataset.objects.exists()


def test_a_failure_between_batches_leaves_nothing(project, monkeypatch):
    insert, calls = storing.insert_responses, []

    def fail_second_time(*arguments):
        calls.append(1)
        if len(calls) == 2:
            raise OSError("disk full")
        return insert(*arguments)

    monkeypatch.setattr(importing, "BATCH", 2)
    monkeypatch.setattr(storing, "insert_responses", fail_second_time)
    with pytest.raises(OSError, match="disk full"):
        make_dataset(project)
    assert (Dataset.objects.count(), Item.objects.count(), Response.objects.count()) == (0, 0, 0)


def test_importing_a_file_twice_adds_nothing(project, dataset):
    before = rows_of(dataset)
    assert make_dataset(project) == dataset
    assert rows_of(dataset) == before


def test_a_later_file_adds_a_system_and_items(project, dataset):
    make_dataset(project, [["item_id", "system", "response"], ["i1", "new", "hello"]])
    make_dataset(project, corpus_rows(8))
    assert dataset.items.count() == 8
    assert Response.objects.get(system__name="new").item.key == "i1"


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([["id", "fresh", "sysA"], ["i1", "x", "changed"]], "“sysA” already has another response"),
        ([["id", "context", "fresh"], ["i1", "changed", "x"]], "has another context"),
        ([["id", "fresh"], ["unknown", "x"]], "no column for context, which the new item “unknown” needs"),
    ],
)
def test_stored_text_is_never_changed(project, dataset, rows, message):
    before = rows_of(dataset)
    with pytest.raises(InputError, match=message):
        make_dataset(project, rows)
    assert rows_of(dataset) == before
    assert "fresh" not in dataset.system_ids()


def test_the_public_sample_imports_whole(project, public_data):
    added = import_file(project, public_data / "ed_outputs_fu/sample.csv")
    assert (added.items, added.responses, added.dataset.kind) == (120, 600, "dialogues")
