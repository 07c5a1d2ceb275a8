"""The columns that say something about an item, by which results can be broken down."""

from annotation.corpus.selecting import attribute_names
from annotation.errors import InputError, listed, quoted
from annotation.files.table import header_key
from annotation.models import Attribute, Dataset

FIELDS = {"emotion": "emotion", "turns": "lines", "split": "split"}
OF_ITEM = "item:"  # before its name in a table of judgments, where it must not pass for a rater or a score


def item_columns(dataset: Dataset) -> list[str]:
    used = [name for name in ("emotion", "split") if dataset.items.exclude(**{name: ""}).exists()]
    turns = ["turns"] * (dataset.kind == Dataset.Kind.DIALOGUES)
    return list(dict.fromkeys([*used, *turns, *attribute_names(dataset)]))


def item_column(dataset: Dataset, name: str) -> dict[str, str]:
    """By item id."""
    known = item_columns(dataset)
    alike = [column for column in known if header_key(column) == header_key(name)]
    if not alike:
        raise InputError(f"The items have no column {quoted(name)}. They have {listed(known)}.")
    name = name if name in alike else alike[0]
    own = Attribute.objects.filter(item__dataset=dataset, name=name).values_list("item__key", "value")
    return dict(own) or {key: str(value) for key, value in dataset.items.values_list("key", FIELDS[name])}
