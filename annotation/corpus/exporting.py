"""A dataset as the tidy table of responses."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from annotation.corpus.selecting import attribute_names
from annotation.files.writing import Export
from annotation.models import Attribute, Dataset, Response
from annotation.names import REFERENCE

BATCH = 1000
ABSENT = [("", "")]


def export_dataset(dataset: Dataset) -> Export:
    """One row per item, reference and system. Optional columns appear when an item uses them."""
    optional = [
        name for name in ("split", "situation", "emotion") if dataset.items.exclude(**{name: ""}).exists()
    ]
    with_reply_ids = Response.objects.filter(system__dataset=dataset).exclude(key="").exists()
    attributes = attribute_names(dataset)
    systems = {pk: name for name, pk in dataset.system_ids().items()}

    def rows() -> Iterator[list[Any]]:
        last = 0
        while items := list(dataset.items.filter(pk__gt=last).order_by("pk")[:BATCH]):
            last = items[-1].pk
            references, responses = defaultdict(list), defaultdict(list)
            found = Response.objects.filter(item__in=items).order_by("item", "system", "number")
            for item_id, system, key, text in found.values_list("item", "system", "key", "text"):
                if systems.get(system) == REFERENCE:
                    references[item_id].append((key, text))
                elif system in systems:
                    responses[item_id].append((systems[system], text))
            stored = Attribute.objects.filter(item__in=items).values_list("item", "name", "value")
            values = {(item_id, name): value for item_id, name, value in stored}
            for item in items:
                rest = [getattr(item, name) for name in optional]
                rest += [values.get((item.pk, name), "") for name in attributes]
                for key, reference in references.get(item.pk, ABSENT):
                    for response in responses.get(item.pk, ABSENT):
                        yield [item.key, item.context, reference, *response, *[key] * with_reply_ids, *rest]

    columns = ["item_id", "context", "reference", "system", "response", *["reply_id"] * with_reply_ids]
    return Export([*columns, *optional, *attributes], rows())
