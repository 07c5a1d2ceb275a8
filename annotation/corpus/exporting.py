"""A dataset as the tidy table of responses."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from typing import Any

from annotation.corpus.selecting import attribute_names
from annotation.files.writing import Export
from annotation.models import Attribute, Dataset, Response, Study
from annotation.names import REFERENCE

BATCH = 1000
ABSENT: list[tuple[str, str, dict[str, str]]] = [("", "", {})]


def export_dataset(dataset: Dataset, study: Study | None = None) -> Export:
    """One row per item, reference and system. Optional columns appear when an item uses them.

    With a study, only its items and systems.
    """
    optional = [
        name for name in ("split", "situation", "emotion") if dataset.items.exclude(**{name: ""}).exists()
    ]
    with_reply_ids = Response.objects.filter(system__dataset=dataset).exclude(key="").exists()
    standard = [
        "item_id",
        "context",
        "reference",
        "system",
        "response",
        *["reply_id"] * with_reply_ids,
        *optional,
        *["shown_as"] * (posts := dataset.kind == Dataset.Kind.POSTS),
    ]
    own = list(dict.fromkeys([*attribute_names(dataset), *dataset.detail_columns]))
    systems = {pk: name for name, pk in dataset.system_ids().items()}
    chosen = dataset.items.all()
    if study:
        systems = {pk: name for pk, name in systems.items() if name in (*study.spec.systems, REFERENCE)}
        chosen = chosen.filter(pk__in=study.units.values("item"))

    def rows() -> Iterator[list[Any]]:
        last = 0
        while items := list(chosen.filter(pk__gt=last).order_by("pk")[:BATCH]):
            last = items[-1].pk
            references, responses = defaultdict(list), defaultdict(list)
            found = Response.objects.filter(item__in=items).order_by("item", "system", "number")
            for pk, system, key, text, details in found.values_list(
                "item", "system", "key", "text", "details"
            ):
                if systems.get(system) == REFERENCE:
                    references[pk].append((key, text, details))
                elif system in systems:
                    responses[pk].append((systems[system], text, details))
            attributes: dict[int, dict[str, str]] = defaultdict(dict)
            for pk, name, value in Attribute.objects.filter(item__in=items).values_list(
                "item", "name", "value"
            ):
                attributes[pk][name] = value
            for item in items:
                pairs = product(references.get(item.pk, ABSENT), responses.get(item.pk, ABSENT))
                for (key, reference, of_reference), (system_name, response, of_response) in pairs:
                    values = attributes[item.pk] | of_reference | of_response
                    row = [item.key, item.context, reference, system_name, response, *[key] * with_reply_ids]
                    yield (
                        row
                        + [getattr(item, name) for name in optional]
                        + [dataset.kind] * posts
                        + [values.get(name, "") for name in own]
                    )

    return Export([*standard, *(f"{name} (kept)" if name in standard else name for name in own)], rows())
