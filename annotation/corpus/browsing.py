"""Items with every system's response beside the others."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from annotation.corpus.turns import Turn, turns
from annotation.models import Attribute, Dataset, Item, Response


@dataclass(frozen=True)
class ItemView:
    item: Item
    turns: list[Turn]
    labels: list[tuple[str, str]]  # column, value
    responses: list[Response]


def item_views(dataset: Dataset, items: Iterable[Item]) -> list[ItemView]:
    items = list(items)
    responses, attributes = defaultdict(list), defaultdict(list)
    found = Response.objects.filter(item__in=items, system__ready=True).select_related("system")
    for response in found.order_by("system", "number"):
        responses[response.item_id].append(response)
    for attribute in Attribute.objects.filter(item__in=items).order_by("name"):
        attributes[attribute.item_id].append((attribute.name, attribute.value))
    views = []
    for item in items:
        labels = [(name, value) for name in ("split", "emotion") if (value := getattr(item, name))]
        views.append(
            ItemView(
                item, turns(item.context, dataset.kind), labels + attributes[item.pk], responses[item.pk]
            )
        )
    return views
