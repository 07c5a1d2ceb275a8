import pytest

from annotation.errors import InputError
from tests.factories import dialogue_rows, import_file, write_csv


def test_each_listener_turn_becomes_an_item(dialogues):
    item = dialogues.items.get(key="c1#4")
    assert (item.context, item.lines) == ("i felt sad today\nsad to hear that\nso sad", 3)
    assert (item.emotion, item.situation, item.split, item.responses.get().text) == (
        "sad",
        "i am sad",
        "train",
        "what happened sad 1",
    )
    assert dialogues.items.count() == 20


def test_a_missing_turn_is_named(project, tmp_path):
    with pytest.raises(InputError, match="row 3: “c0” has a turn 3, but no turn 2"):
        import_file(project, write_csv(tmp_path / "a.csv", [row for row in dialogue_rows() if row[1] != 2]))


def test_the_published_corpus_loads_whole_and_agrees_with_its_tidy_table(project, public_data):
    files = ["test.csv", "valid.csv", "train_half.jsonl"]
    added = [import_file(project, public_data / "empatheticdialogues" / name) for name in files]
    assert [one.items for one in added[:2]] == [5259, 5738]
    items = added[0].dataset.items
    assert set(items.values_list("split", flat=True)) == {"test", "validation", "train"}
    assert (
        items.filter(split="test", lines=1).count(),
        items.filter(context__contains="_comma_").count(),
    ) == (2547, 0)
    # That table was made independently. An import refuses any context that differs.
    assert import_file(project, public_data / "ed_outputs_fu/responses_wide.csv").items == 0
