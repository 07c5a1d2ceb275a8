"""Works out who gets each seat of a study, and in what order. The same spec gives the same plan."""

import heapq
from collections import defaultdict
from dataclasses import dataclass
from random import Random

from annotation.causes.screening import Catch, require_enough, screen
from annotation.models import Dataset
from annotation.protocols import get_protocol
from annotation.studies.counterbalance import display_orders
from annotation.studies.spec import StudySpec
from annotation.studies.units import PlannedUnit, build_units

SHUFFLE_WINDOW = 12  # hides the pattern of orders, yet a rater who stops early has still seen them evenly


@dataclass(frozen=True)
class Plan:
    units: list[PlannedUnit]
    lists: list[list[tuple[int, int]]]  # for each named rater: (unit number, seat). Rounds deal their own
    caught: list[Catch]


class Team:
    def __init__(self, raters: int, random: Random) -> None:
        self.random, self.workloads = random, [(0, random.random(), rater) for rater in range(raters)]
        heapq.heapify(self.workloads)

    def take(self, raters: int, tasks: int = 1) -> list[int]:
        """The least loaded raters, with ties broken at random so that they meet in varying company."""
        chosen = [heapq.heappop(self.workloads) for _ in range(raters)]
        for load, _, rater in chosen:
            heapq.heappush(self.workloads, (load + tasks, self.random.random(), rater))
        return [rater for *_, rater in chosen]


def plan_study(dataset: Dataset, spec: StudySpec, first: int | None = None) -> Plan:
    """With `first`, as if the draw ended after that many items."""
    if first:
        spec = spec.model_copy(update={"items": first if spec.systems else None})
    random = Random(spec.seed)
    together = get_protocol(spec.protocol).keeps_items_together
    comparisons: dict[int, dict[int, list[PlannedUnit]]] = defaultdict(lambda: defaultdict(list))
    if screening := screen(dataset, spec, first) if spec.protocol == "cause" else None:
        require_enough(screening, spec)
    for unit in build_units(dataset, spec, screening):
        comparisons[unit.content.comparison][unit.item].append(unit)

    team = Team(len(spec.raters), random)
    placed: list[tuple[int, PlannedUnit]] = []
    for by_item in comparisons.values():
        groups = list(by_item.values())
        random.shuffle(groups)
        for group in groups:
            chosen = team.take(spec.named_seats(group[0].seats), len(group))
            for unit in group:
                unit.raters = chosen
        units = [unit for group in groups for unit in group]
        _set_orders(units, random)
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
    return Plan(units, lists, screening.caught if screening else [])


def _set_orders(units: list[PlannedUnit], random: Random) -> None:
    # A crowd rater takes the same seat of successive units, so that seat is balanced as if it were a person.
    holders = [[*u.raters, *(f"seat {seat}" for seat in range(len(u.raters), u.seats))] for u in units]
    if (size := len(units[0].content.responses)) < 2:
        for unit in units:
            unit.orders = [list(unit.content.responses)] * unit.seats
        return
    orders = display_orders(holders, size, random)
    for unit, by_seat in zip(units, orders, strict=True):
        unit.orders = [[unit.content.responses[index] for index in order] for order in by_seat]
