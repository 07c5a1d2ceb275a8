import pytest

from annotation.corpus.filters import Selection
from annotation.corpus.selecting import save_sample, select_items, splits
from annotation.errors import InputError
from annotation.models import Item
from tests.factories import corpus_rows, make_dataset


def keys(dataset, systems=(), **selection):
    ids = select_items(dataset, Selection(**selection), systems)
    return [Item.objects.get(pk=pk).key for pk in ids]


@pytest.fixture
def mixed(project):
    rows = [
        ["item_id", "context", "split", "emotion", "topic__0", "system", "response"],
        ["a", "One turn", "train", "sad", "work", "A", "100% sure"],
        ["b", "Two\nor\nthree", "Test", "sad", "home", "A", "fine"],
        ["c", "One more", "Test", "glad", "work", "B", "fine"],
    ]
    return make_dataset(project, rows)


@pytest.mark.parametrize(
    ("wanted", "expected"),
    [
        ({"split": "test"}, "bc"),
        ({"split": "all"}, "abc"),
        ({"turns": "single"}, "ac"),
        ({"turns": "multi"}, "b"),
        ({"where": {"emotion": "sad", "topic__0": "work"}}, "a"),
        ({"search": "ONE"}, "ac"),
        ({"search": "%"}, "a"),
    ],
)
def test_a_filter_keeps_only_the_items_that_match(mixed, wanted, expected):
    assert sorted(keys(mixed, filter=wanted)) == list(expected)


def test_only_items_that_the_systems_answered_are_drawn(mixed):
    assert sorted(keys(mixed, ["A"])) == ["a", "b"]
    with pytest.raises(InputError, match=r"has 2 items .*fewer than the 3 asked for"):
        keys(mixed, ["A"], items=3)


def test_an_unknown_column_is_named(mixed):
    with pytest.raises(InputError, match="No column “mood”"):
        keys(mixed, filter={"where": {"mood": "sad"}})


def test_held_out_means_the_test_split_unless_one_was_chosen(mixed):
    assert Selection().held_out(splits(mixed)).filter.split == "test"
    assert Selection(filter={"split": "all"}).held_out(splits(mixed)).filter.split == "all"
    assert Selection().held_out(["train"]).filter.split == ""


def test_a_draw_depends_on_the_seed_but_not_on_row_order(project):
    header, *rows = corpus_rows(40)
    forward, backward = (
        make_dataset(project, [header, *rows]),
        make_dataset(project, [header, *rows[::-1]], "b"),
    )
    assert keys(forward, items=10) == keys(backward, items=10) == keys(forward, items=20)[:10]
    assert set(keys(forward, items=10)) != set(keys(forward, items=10, seed=2))


def test_a_saved_sample_stays_the_same_as_the_dataset_grows(project, dataset):
    save_sample(dataset, "pilot", Selection(items=3))
    before = keys(dataset, sample="pilot")
    make_dataset(project, corpus_rows(60))
    assert keys(dataset, sample="pilot") == before
    assert len(before) == 3
