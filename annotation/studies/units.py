"""The screens that a spec yields, before anyone is assigned to them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from annotation.causes.screening import Screening
from annotation.corpus.selecting import select_items, system_ids
from annotation.errors import InputError
from annotation.models import Dataset, Item, Response
from annotation.names import REFERENCE
from annotation.protocols import get_protocol
from annotation.protocols.base import UnitPlan
from annotation.studies.spec import StudySpec

MAX_SEATS = 2_000_000
BATCH = 2000

Responses = Mapping[str, list[int]]  # an item's response ids, by system


@dataclass(slots=True)
class PlannedUnit:
    item: int
    content: UnitPlan
    seats: int
    raters: list[int] = field(default_factory=list)  # indexes into spec.raters, by seat
    orders: list[list[int]] = field(default_factory=list)  # response ids, by seat


def build_units(dataset: Dataset, spec: StudySpec, screening: Screening | None) -> list[PlannedUnit]:
    """In drawn order. A cause study's items come from its screening."""
    protocol = get_protocol(spec.protocol)
    if screening:
        sizes = [planned.posts for planned in spec.rounds] or [None]
        ids = list(screening.posts)[: None if None in sizes else sum(filter(None, sizes))]
    else:
        ids = select_items(dataset, spec, spec.systems)
    units: list[PlannedUnit] = []
    for start in range(0, len(ids), BATCH):
        batch = ids[start : start + BATCH]
        contexts = dict(Item.objects.filter(pk__in=batch).values_list("pk", "context"))
        shown = (
            ({REFERENCE: screening.posts[i]} for i in batch)
            if screening
            else _responses(dataset, spec, batch)
        )
        for place, (item, responses) in enumerate(zip(batch, shown, strict=True), start):
            screens, seats = protocol.units(spec, contexts[item], responses), spec.seats_at(place)
            units += (PlannedUnit(item, unit, seats) for unit in screens)
        if len(units) * (spec.raters_per_item + spec.double_rated) > MAX_SEATS:
            raise InputError(f"This study needs over {MAX_SEATS:,} answers. Use fewer items or systems.")
    return units


def _responses(dataset: Dataset, spec: StudySpec, items: Sequence[int]) -> Iterator[Responses]:
    names = {pk: name for name, pk in system_ids(dataset, spec.systems).items()}
    responses: dict[int, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for pk, item, system in (
        Response.objects.filter(item__in=items).order_by("number").values_list("pk", "item", "system")
    ):
        if system in names:
            responses[item][names[system]].append(pk)
    return (responses[item] for item in items)
