"""Writes and removes a dataset's items and responses."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta
from typing import Any

from django.db.models import Max

from annotation.bulk import as_json, insert_rows
from annotation.corpus.parsing import ITEM_FIELDS, ParsedFile, ParsedItem
from annotation.corpus.turns import text_lines
from annotation.models import Attribute, Dataset, Item, Response
from annotation.names import REFERENCE
from annotation.pacing import in_turns

BATCH = 1000  # items in one transaction
ABANDONED_AFTER = timedelta(days=1)  # then what an unfinished import left is removed


def keep_columns(dataset: Dataset, parsed: ParsedFile) -> None:
    dataset.detail_columns = list(dict.fromkeys([*dataset.detail_columns, *parsed.detail_columns]))
    dataset.save(update_fields=["detail_columns"])


def insert_new(dataset: Dataset, items: Sequence[ParsedItem], systems: Mapping[str, int]) -> int:
    """Returns the number of responses."""
    return insert_responses(items, insert_items(dataset, items), systems, {})


def insert_items(dataset: Dataset, items: Sequence[ParsedItem]) -> dict[str, int]:
    last = Item.objects.aggregate(last=Max("pk", default=0))["last"]
    insert_rows(
        Item,
        ["dataset_id", "key", "lines", *ITEM_FIELDS],
        (
            (
                dataset.pk,
                item.key,
                len(text_lines(item.fields.get("context", ""))),
                *(item.fields.get(name, "") for name in ITEM_FIELDS),
            )
            for item in items
        ),
    )
    ids = dict(dataset.items.filter(pk__gt=last).values_list("key", "pk"))
    attributes = ((ids[item.key], *pair) for item in items for pair in item.attributes.items())
    insert_rows(Attribute, ["item_id", "name", "value"], attributes)
    return ids


def insert_responses(
    items: Sequence[ParsedItem],
    ids: Mapping[str, int],
    systems: Mapping[str, int],
    stored_references: Mapping[str, int],
) -> int:
    def rows() -> Iterator[tuple[Any, ...]]:
        for item in items:
            for number, reply in enumerate(item.references, stored_references.get(item.key, 0)):
                details = item.references[reply] or item.details.get(REFERENCE, {})
                yield ids[item.key], systems[REFERENCE], number, *reply, as_json(details)
            for name, text in item.responses.items():
                yield ids[item.key], systems[name], 0, "", text, as_json(item.details.get(name, {}))

    insert_rows(Response, ["item_id", "system_id", "number", "key", "text", "details"], rows())
    return sum(len(item.references) + len(item.responses) for item in items)


def remove(dataset: Dataset) -> None:
    """It is hidden first, so that it can go in short transactions."""
    Dataset.objects.filter(pk=dataset.pk).update(ready=False)
    for batch in in_turns(list(dataset.items.values_list("pk", flat=True)), BATCH):
        Item.objects.filter(pk__in=batch).only("pk").delete()
    dataset.delete()
