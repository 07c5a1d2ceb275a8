"""The planner's answer."""

from collections.abc import Iterator
from dataclasses import asdict, astuple
from itertools import count, takewhile

import numpy as np

from annotation.documents import Json
from annotation.errors import InputError, counted, validated
from annotation.protocols import get_protocol
from annotation.studies.spec import MOST_SUPPORTIVE
from evaluation.analysis.contrasts import PAIRED
from evaluation.analysis.families import members, primary_member
from evaluation.analysis.judgments import Judgments
from evaluation.planning import designs
from evaluation.planning.designs import Option
from evaluation.planning.question import MAX_ITEMS, Question
from evaluation.stats.basics import MIN_ITEMS
from evaluation.stats.power import Variances

ENOUGH_RATERS = 6  # for a pilot's variance by rater to be believed when it is small
USUAL_ITEMS = 1000  # at most, in advice on how many raters to have
WORTH_NAMING = 0.2  # power
CURVE_POINTS = 24
DIFFERENCES = {"ab": "shares of choices", "rating": "points of ratings"}


def _pilot_variances(judgments: Judgments | None) -> tuple[str, Json]:
    """Of its primary comparison, or else the mean of all. `used` is what to plan with.

    Before them comes the protocol that they can plan. Picks differ in shares, as in A/B.
    """
    if judgments is None or judgments.kind == "cause":
        raise InputError("A pilot needs ratings or A/B choices.")
    chosen = [primary] if (primary := primary_member(judgments)) else members(judgments, picks=False)
    protocol = "ab" if primary and primary.criterion == MOST_SUPPORTIVE else judgments.kind
    tests = [test for one in chosen if one.design == PAIRED and (test := one.test()).error]
    if not (tests := [test for test in tests if test.judgments > test.raters]):
        raise InputError("A pilot needs two or more raters who each judged two systems on several items.")
    found = Variances(*np.mean([astuple(Variances.of(test)) for test in tests], axis=0).round(6).tolist())
    usual, raters = get_protocol(protocol).variances, min(test.raters for test in tests)
    least = round(sum(astuple(found)) * usual["rater"] / sum(usual.values()), 6) * (raters < ENOUGH_RATERS)
    used = asdict(found) | {"rater": max(found.rater, least)}
    return protocol, {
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


def _too_few_raters(raters: int, ceiling: Option | None) -> str:
    """`ceiling` is the strongest design that they allow."""
    reach = (
        f"reach at most {ceiling.power:.0%} power"
        if ceiling and ceiling.power >= 0.01
        else f"{'gives' if raters == 1 else 'give'} no verdict"
    )
    return (
        f"More items cannot help: with any number, {counted(raters, 'rater')} {reach}. Raters differ in "
        "which system they like, and with so few the test cannot tell a better system from their own "
        "taste. More raters are needed."
    )


def _beyond_the_limits(question: Question, more: Option | None) -> str:
    """What to change when more raters alone would not do. `more` has them, within the items."""
    if not more and question.most_items < USUAL_ITEMS:
        more = _raters_needed(question.model_copy(update={"most_items": USUAL_ITEMS}))
    if not more:
        return "Plan for a crowd, or for a larger difference."
    lacking = [f"more than the {counted(question.most_items, 'item')} at hand"] * (
        more.items > question.most_items
    )
    lacking += [f"a budget of {more.cost:,.2f}"] * (not designs.affordable(question, more))
    return (
        f"{counted(more.raters, 'rater')} would be enough, given {' and '.join(lacking)}: {_in_words(more)}."
    )


def _obstacles(question: Question, options: list[Option], best: Option | None) -> Iterator[str]:
    target = f"{question.power:.0%} power"
    endless, lacks_raters = question.model_copy(update={"most_items": MAX_ITEMS, "budget": None}), False
    if options:
        yield f"The budget is too small: {target} needs {min(one.cost for one in options):,.2f}."
    elif found := _cheapest(list(designs.sufficient(endless))):
        yield (
            f"{counted(question.most_items, 'item')} cannot give {target}. With more, this would: "
            f"{_in_words(found)}."
        )
    elif question.raters:
        lacks_raters = True
        yield _too_few_raters(question.raters, designs.strongest(endless))
    else:
        yield f"Even {MAX_ITEMS:,} items cannot give {target} for so small a difference."
    more = _raters_needed(question) if question.raters else None
    if more and designs.affordable(question, more):
        yield f"{counted(more.raters, 'rater')} would be enough: {_in_words(more)}."
    elif lacks_raters:
        yield _beyond_the_limits(question, more)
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
        "pilot": None,
    }


def answer_with_pilot(asked: Json, judgments: Judgments | None) -> Json:
    """The pilot gives the variances, and the protocol."""
    protocol, pilot = _pilot_variances(judgments)
    if (wanted := asked.get("protocol", protocol)) != protocol:
        raise InputError(
            f"The pilot's differences are in {DIFFERENCES[protocol]}, so it cannot plan for one in "
            f"{DIFFERENCES[wanted]}."
        )
    return answer(validated(Question, asked | pilot["used"] | {"protocol": protocol})) | {"pilot": pilot}
