"""The planner's answer."""

from collections.abc import Iterator
from dataclasses import asdict, astuple
from itertools import count, takewhile
from typing import Any

import numpy as np

from annotation.errors import InputError, counted, validated
from annotation.protocols import get_protocol
from evaluation.analysis.contrasts import PAIRED
from evaluation.analysis.families import members, primary_member
from evaluation.analysis.judgments import Judgments
from evaluation.planning import designs
from evaluation.planning.designs import Option
from evaluation.planning.question import MAX_ITEMS, Question
from evaluation.stats.basics import MIN_ITEMS
from evaluation.stats.power import Variances

Json = dict[str, Any]

ENOUGH_RATERS = 6  # for a pilot's variance by rater to be believed when it is small
USUAL_ITEMS = 1000  # at most, in advice on how many raters to have
WORTH_NAMING = 0.2  # power
CURVE_POINTS = 24


def pilot_variances(judgments: Judgments | None) -> Json:
    """Of its primary comparison, or else the mean of all. `used` is what to plan with."""
    if judgments is None or judgments.kind == "cause":
        raise InputError("A pilot needs ratings or A/B choices.")
    chosen = [primary] if (primary := primary_member(judgments)) else members(judgments, picks=False)
    tests = [test for one in chosen if one.design == PAIRED and (test := one.test()).error]
    if not (tests := [test for test in tests if test.judgments > test.raters]):
        raise InputError("A pilot needs two or more raters who each judged two systems on several items.")
    found = Variances(*np.mean([astuple(Variances.of(test)) for test in tests], axis=0).round(6).tolist())
    usual, raters = get_protocol(judgments.kind).variances, min(test.raters for test in tests)
    least = round(sum(astuple(found)) * usual["rater"] / sum(usual.values()), 6) * (raters < ENOUGH_RATERS)
    used = asdict(found) | {"rater": max(found.rater, least)}
    return {
        "raters": raters,
        "items": min(test.items for test in tests),
        "estimated": asdict(found),
        "used": used,
    }


def _cheapest(options: list[Option]) -> Option | None:
    return min(options, key=lambda one: (one.expected_cost, one.expected_answers), default=None)


def _in_words(option: Option) -> str:
    size = (
        f"{counted(option.items, 'item')}, {counted(option.raters, 'rater')} and {option.answers:,} answers"
    )
    return f"{option.name}, with {size}"


def _raters_needed(question: Question) -> Option | None:
    most = min(question.most_items, USUAL_ITEMS)
    tries = takewhile(lambda n: n <= 500, (round(1.15**step) + step for step in count(1)))
    for raters in (n for n in tries if n > (question.raters or 0)):
        asked = question.model_copy(update={"raters": raters, "most_items": most})
        if found := [one for like in designs.layouts(asked) if (one := designs.smallest(asked, like))]:
            return _cheapest(found)
    return None


def _obstacles(question: Question, options: list[Option], best: Option | None) -> Iterator[str]:
    target = f"{question.power:.0%} power"
    if options:
        yield f"The budget is too small: {target} needs {min(one.cost for one in options):,.2f}."
    else:
        endless = question.model_copy(update={"most_items": MAX_ITEMS, "budget": None})
        if found := _cheapest(list(designs.sufficient(endless))):
            yield (
                f"{counted(question.most_items, 'item')} cannot give {target}. With more, this would: "
                f"{_in_words(found)}."
            )
        elif question.raters:
            ceiling = designs.strongest(endless)
            reach = (
                f"reach at most {ceiling.power:.0%} power"
                if ceiling and ceiling.power
                else "gives no verdict"
            )
            yield (
                f"More items cannot help: with any number, {counted(question.raters, 'rater')} {reach}. "
                "More raters are needed."
            )
        else:
            yield f"Even {MAX_ITEMS:,} items cannot give {target} for so small a difference."
    if question.raters and (more := _raters_needed(question)) and designs.affordable(question, more):
        yield f"{counted(more.raters, 'rater')} would be enough: {_in_words(more)}."
    if best:
        yield f"The most within these limits is {best.power:.0%} power: {_in_words(best)}."


def _curves(question: Question, answers: int) -> Iterator[Json]:
    for layout in designs.layouts(question):
        per_item = (layout.raters_per_item + layout.double_rated) * question.pairs
        most = min(layout.items, max(2 * MIN_ITEMS, round(answers / per_item)))
        sizes = np.unique(np.linspace(min(MIN_ITEMS, most), most, CURVE_POINTS).round().astype(int)).tolist()
        points = [designs.with_items(question, layout, items) for items in sizes]
        shown = [{"items": one.items, "answers": one.answers, "power": one.power} for one in points]
        yield {"name": points[0].name, "points": shown}


def answer(question: Question) -> Json:
    options = list(designs.sufficient(question)) or list(designs.sufficient(question, more=True))
    cheapest = _cheapest([one for one in options if designs.affordable(question, one)])
    best = None if cheapest else designs.strongest(question)
    best = best if best and best.power >= WORTH_NAMING else None
    if cheapest:
        advice = [f"The cheapest design for {question.power:.0%} power is {_in_words(cheapest)}."]
        early = f"If the difference is that large, it stops after {cheapest.expected_answers:,} on average."
        advice += [early] * (cheapest.stopping == "looks")
    else:
        advice = list(_obstacles(question, options, best))
    reach = round(1.3 * max(one.answers for one in options)) if options else 3 * USUAL_ITEMS * question.pairs
    return {
        "question": question.model_dump(exclude={"current"}),
        "advice": advice,
        "designs": [asdict(one) | {"affordable": designs.affordable(question, one)} for one in options],
        "cheapest": cheapest and asdict(cheapest),
        "strongest": best and asdict(best),
        "current": question.current and asdict(designs.priced(question, question.current)),
        "curves": list(_curves(question, reach)),
    }


def answer_with_pilot(asked: Json, judgments: Judgments | None) -> Json:
    """The pilot gives the variances, and the protocol."""
    pilot = pilot_variances(judgments)
    assert judgments
    if asked.get("protocol", judgments.kind) != judgments.kind:
        raise InputError(f"The pilot's protocol is {judgments.kind}, so it cannot plan another kind.")
    return answer(validated(Question, asked | pilot["used"] | {"protocol": judgments.kind})) | {
        "pilot": pilot
    }
