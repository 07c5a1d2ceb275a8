"""Works out a study's units, who gets each seat, and in what order. The same spec gives the same plan."""

import heapq
from collections import defaultdict
from dataclasses import dataclass, field
from random import Random

from annotation.corpus.selecting import select_items, system_ids
from annotation.errors import InputError
from annotation.models import Dataset, Item, Response
from annotation.protocols import get_protocol
from annotation.protocols.base import UnitPlan
from annotation.studies.counterbalance import display_orders
from annotation.studies.spec import StudySpec

MAX_SEATS = 2_000_000
BATCH = 2000
SHUFFLE_WINDOW = 12  # hides the pattern of orders, yet a rater who stops early has still seen them evenly


@dataclass(slots=True)
class PlannedUnit:
    item: int
    content: UnitPlan
    raters: list[int] = field(default_factory=list)  # indexes into spec.raters, by seat
    orders: list[list[int]] = field(default_factory=list)  # response ids, by seat


@dataclass(frozen=True)
class Plan:
    units: list[PlannedUnit]
    lists: list[list[tuple[int, int]]]  # for each named rater: (unit number, seat)


def build_units(dataset: Dataset, spec: StudySpec) -> list[PlannedUnit]:
    protocol = get_protocol(spec.protocol)
    needed = protocol.needed_systems(spec)
    names = {pk: name for name, pk in system_ids(dataset, needed).items()}
    ids = select_items(dataset, spec, needed)
    units: list[PlannedUnit] = []
    for start in range(0, len(ids), BATCH):
        batch = ids[start : start + BATCH]
        contexts = dict(Item.objects.filter(pk__in=batch).values_list("pk", "context"))
        responses: dict[int, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
        found = Response.objects.filter(item__in=batch).order_by("number")
        for pk, item, system in found.values_list("pk", "item", "system"):
            if system in names:
                responses[item][names[system]].append(pk)
        for item in batch:
            units += (
                PlannedUnit(item, unit) for unit in protocol.units(spec, contexts[item], responses[item])
            )
        if len(units) * spec.raters_per_item > MAX_SEATS:
            raise InputError(f"This study needs over {MAX_SEATS:,} answers. Use fewer items or systems.")
    return units


def plan_study(dataset: Dataset, spec: StudySpec) -> Plan:
    random = Random(spec.seed)
    together = get_protocol(spec.protocol).keeps_items_together
    comparisons: dict[int, dict[int, list[PlannedUnit]]] = defaultdict(lambda: defaultdict(list))
    for unit in build_units(dataset, spec):
        comparisons[unit.content.comparison][unit.item].append(unit)

    workloads = [(0, random.random(), rater) for rater in range(len(spec.raters))]
    heapq.heapify(workloads)
    placed: list[tuple[int, PlannedUnit]] = []
    for by_item in comparisons.values():
        groups = list(by_item.values())
        random.shuffle(groups)
        for group in groups:
            # The least loaded raters, with ties broken at random so that they meet in varying company.
            chosen = [heapq.heappop(workloads) for _ in range(spec.named_seats)]
            for load, _, rater in chosen:
                heapq.heappush(workloads, (load + len(group), random.random(), rater))
            for unit in group:
                unit.raters = [rater for *_, rater in chosen]
        units = [unit for group in groups for unit in group]
        _set_orders(units, spec, random)
        placed += enumerate(units)

    units = [unit for _, unit in sorted(placed, key=lambda entry: entry[0])]  # comparisons take turns
    lists: list[list[tuple[int, int]]] = [[] for _ in spec.raters]
    for number, unit in enumerate(units):
        for seat, rater in enumerate(unit.raters):
            lists[rater].append((number, seat))
    if not together:
        for tasks in lists:
            for start in range(0, len(tasks), SHUFFLE_WINDOW):
                window = tasks[start : start + SHUFFLE_WINDOW]
                tasks[start : start + SHUFFLE_WINDOW] = random.sample(window, len(window))
    return Plan(units, lists)


def _set_orders(units: list[PlannedUnit], spec: StudySpec, random: Random) -> None:
    # A crowd rater takes the same seat of successive units, so that seat is balanced as if it were a person.
    crowd = [f"seat {seat}" for seat in range(spec.named_seats, spec.raters_per_item)]
    holders = [[*unit.raters, *crowd] for unit in units]
    orders = display_orders(holders, len(units[0].content.responses), random)
    for unit, by_seat in zip(units, orders, strict=True):
        unit.orders = [[unit.content.responses[index] for index in order] for order in by_seat]
