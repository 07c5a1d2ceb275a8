"""Sizes and prices the candidate designs."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from math import ceil

import numpy as np

from annotation.errors import counted
from annotation.studies.crowd_spec import rounded_up
from evaluation.planning.question import MAX_ITEMS, Question, Size
from evaluation.stats.basics import MIN_ITEMS
from evaluation.stats.power import Design, Variances, power_of

LAYOUTS = [(3, 0.0), (2, 0.0), (1, 0.2)]  # raters per item, and the share of items with one more
WITH_FEW_ITEMS = [(5, 0.0), (9, 0.0)]
GROWTH = 1.25  # between the sizes tried. With few raters, power need not rise with every item


@dataclass(frozen=True)
class Option:
    name: str
    items: int
    raters_per_item: int
    double_rated: float
    stopping: str
    raters: int
    answers: int  # at most
    expected_answers: int  # if the difference is as assumed
    cost: float
    expected_cost: float
    power: float


def priced(question: Question, size: Size) -> Option:
    looks, k = size.stopping == "looks", size.raters_per_item
    bundle = 0 if question.raters else question.tasks_per_rater / question.pairs
    design = Design(size.items, question.raters or 0, k, size.double_rated, bundle, looks)
    variances = Variances(question.item or 0, question.rater or 0, question.noise or 0)
    found = power_of(design, question.difference, variances, question.comparisons)
    answers = (size.items * k + rounded_up(size.items * size.double_rated)) * question.pairs
    raters = question.raters or max(int(design.people), ceil(answers / question.tasks_per_rater))
    cost = answers * question.cost + raters * question.rater_cost
    saved = (1 - found.used) * (answers * question.cost if question.raters else cost)
    name = f"{counted(k, 'rater')} per item" + f", {size.double_rated:.0%} double-rated" * bool(
        size.double_rated
    )
    return Option(
        name=name + ", five looks" * looks,
        **size.model_dump(),
        raters=raters,
        answers=answers,
        expected_answers=round(answers * found.used),
        cost=round(cost, 2),
        expected_cost=round(cost - saved, 2),
        power=found.power,
    )


def with_items(question: Question, like: Size, items: int) -> Option:
    return priced(question, like.model_copy(update={"items": items}))


def layouts(question: Question, more: bool = False) -> list[Size]:
    """At their largest, and of a fixed size."""
    most = min(question.most_items, MAX_ITEMS)
    return [
        Size(items=most, raters_per_item=k, double_rated=double)
        for k, double in LAYOUTS + WITH_FEW_ITEMS * more
        if k + bool(double) <= (question.raters or k + 1)
    ]


def sizes_up_to(most: int, least: int = MIN_ITEMS) -> list[int]:
    count = 2 + int(np.log(max(1, most / least)) / np.log(GROWTH))
    return sorted(set(np.geomspace(min(least, most), most, count).round().astype(int).tolist()))


def smallest(question: Question, like: Size, least: int = MIN_ITEMS) -> Option | None:
    """With the fewest items that reach the power, up to those of `like`."""

    def enough(items: int) -> bool:
        return with_items(question, like, items).power >= question.power

    for items in sizes_up_to(like.items, least):
        if enough(items):
            return with_items(question, like, least + bisect_left(range(least, items), True, key=enough))
        least = items + 1
    return None


def sufficient(question: Question, more: bool = False) -> Iterator[Option]:
    for layout in layouts(question, more):
        if fixed := smallest(question, layout):
            yield fixed
            watched = layout.model_copy(
                update={"stopping": "looks", "items": min(layout.items, 2 * fixed.items)}
            )
            found = smallest(question, watched, fixed.items) if question.comparisons == 1 else None
            if found and found.expected_answers < found.answers:  # or it is too small to stop early
                yield found


def _too_dear(question: Question, like: Size, items: int) -> bool:
    return not affordable(question, with_items(question, like, items))


def strongest(question: Question) -> Option | None:
    """The most power that the items, the raters and the budget allow."""
    found = []
    for layout in layouts(question, more=True):
        most = bisect_left(range(1, layout.items + 1), True, key=partial(_too_dear, question, layout))
        found += [with_items(question, layout, items) for items in sizes_up_to(most)] if most else []
    return max(found, key=lambda option: (round(option.power, 2), -option.answers), default=None)


def affordable(question: Question, option: Option) -> bool:
    return question.budget is None or option.cost <= question.budget
