"""Attention checks, known-answer checks and repeats: mixed into a rater's list, and judged here alone.

A check is an assignment with no unit and no seat, so no result can count it. It gets its id and its number
with the tasks around it, and reaches the browser in the same shape.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from random import Random
from typing import NamedTuple

import orjson
from django.db.models import F, QuerySet

from annotation.bulk import as_json
from annotation.documents import Json
from annotation.models import Judgment, Rater, Response, Unit
from annotation.protocols import get_protocol
from annotation.protocols.base import Screen
from annotation.studies.crowd_spec import KnownItem, rounded_up
from annotation.studies.spec import StudySpec

ATTENTION, KNOWN_ANSWER, REPEAT = "attention", "gold", "repeat"  # as stored
REPEAT_GAP = 3  # tasks between an item and its repeat, where the list is long enough


class Entry(NamedTuple):
    """A place in a rater's list."""

    unit: int | None
    seat: int | None
    shown: Sequence[int]
    probe: str = ""


@dataclass(frozen=True)
class Probe:
    kind: str
    context: str
    detail: Json
    texts: list[str] = field(default_factory=list)  # which `shown` indexes; a repeat shows real responses
    expected: Json = field(default_factory=dict)
    unit: int | None = None  # that a repeat repeats

    @classmethod
    def from_json(cls, stored: str) -> Probe:
        return cls(**orjson.loads(stored))

    def entry(self, shown: Sequence[int]) -> Entry:
        return Entry(None, None, shown, as_json(asdict(self)))

    def screen(self, shown: Sequence[int]) -> Screen:
        return Screen(self.context, shown, self.detail)


def known_probe(spec: StudySpec, item: KnownItem, random: Random) -> tuple[Probe, list[int]]:
    """With an order to show its responses in."""
    protocol, count = get_protocol(spec.protocol), len(item.responses)
    probe = Probe(
        item.use, item.context, protocol.detail(item.context), item.responses, protocol.expect(spec, item)
    )
    return probe, random.sample(range(count), count)


def with_checks(rater: Rater, spec: StudySpec, tasks: Sequence[Entry]) -> list[Entry]:
    rates, random = spec.checks, Random(f"{spec.seed}:{rater.token}")
    attention, known_answers, repeats = (
        rounded_up(rate * len(tasks)) for rate in (rates.attention, rates.gold, rates.repeats)
    )
    placed = [(float(place), task) for place, task in enumerate(tasks)]

    def add(entry: Entry, after: int = 0) -> None:
        placed.append((random.uniform(min(after, len(tasks) - 1), len(tasks)), entry))

    for entry in _attention_checks(rater, spec, tasks, attention, random):
        add(entry)
    known = spec.known_items(KNOWN_ANSWER)
    for item in random.sample(known, min(known_answers, len(known))):
        probe, shown = known_probe(spec, item, random)
        add(probe.entry(shown))
    for place in random.sample(range(max(repeats, len(tasks) - REPEAT_GAP)), repeats):
        unit, order = Unit.objects.get(pk=tasks[place].unit or 0), tasks[place].shown
        probe = Probe(REPEAT, unit.item.context, unit.detail, unit=unit.pk)
        add(probe.entry([*order[1:], *order[:1]]), place + REPEAT_GAP)
    return [entry for _, entry in sorted(placed, key=lambda one: one[0])]


def _attention_checks(
    rater: Rater, spec: StudySpec, tasks: Sequence[Entry], count: int, random: Random
) -> Iterator[Entry]:
    """Each is a real screen, of someone else's if possible, with an instruction added to one response."""
    if not count:
        return
    protocol, units = get_protocol(spec.protocol), rater.study.units.latest("number").number + 1
    numbers = random.sample(range(units), min(units, 2 * count + 2, 2000))
    own, found = (
        {task.unit for task in tasks},
        rater.study.units.filter(number__in=numbers).select_related("item"),
    )
    pool = sorted(found, key=lambda unit: (unit.pk in own, numbers.index(unit.number)))
    for n in range(count):
        unit = pool[n % len(pool)]
        responses = Response.objects.filter(pk__in=unit.orders[0]).order_by("pk")
        texts = list(responses.values_list("text", flat=True)) or [""]
        shown = random.sample(range(len(texts)), len(texts))
        screen, carrier = Screen(unit.item.context, shown, unit.detail), random.choice(shown)
        instruction, expected = protocol.instruct(spec, screen, carrier, random)
        texts[carrier] = f"{texts[carrier]} To show that you are reading, {instruction}".strip()
        yield Probe(ATTENTION, screen.context, unit.detail, texts, expected).entry(shown)


def judge_checks(spec: StudySpec, raters: QuerySet[Rater]) -> dict[int, dict[str, list[float]]]:
    """By rater and kind: 1 or 0 for each answered check, and for a repeat how far its two answers agree."""
    protocol, found = get_protocol(spec.protocol), defaultdict[int, dict[str, list[float]]](dict)
    current = Judgment.objects.filter(assignment__rater__in=raters, revision=F("assignment__revision"))
    fields = ("assignment__rater", "assignment__probe", "assignment__shown", "answer")
    answered = [
        (rater, Probe.from_json(probe), shown, answer)
        for rater, probe, shown, answer in current.filter(assignment__unit=None).values_list(*fields)
    ]
    firsts: dict[tuple[int, int | None], Json] = {}
    if any(probe.unit for _, probe, *_ in answered):
        real = current.exclude(assignment__unit=None).values_list(
            "assignment__rater", "assignment__unit", "answer"
        )
        wanted = {(rater, probe.unit) for rater, probe, *_ in answered}
        firsts = {(rater, unit): answer for rater, unit, answer in real.iterator() if (rater, unit) in wanted}
    for rater, probe, shown, answer in answered:
        if probe.kind != REPEAT:
            score = float(protocol.passes(probe.screen(shown), answer, probe.expected))
        elif first := firsts.get((rater, probe.unit)):
            score = protocol.agreement(probe.screen(shown), first, answer)
        else:  # they skipped the first showing
            continue
        found[rater].setdefault(probe.kind, []).append(score)
    return found
