"""A model judge's answers beside people's. Nothing here pools the two.

In the judge's table each display order is a rater.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from annotation.errors import InputError
from annotation.studies.spec import MOST_SUPPORTIVE
from evaluation.analysis.agreement import answers_to
from evaluation.analysis.contrasts import item_means
from evaluation.analysis.judgments import DRAW, Judgments
from evaluation.stats.alpha import Alpha, Level, krippendorff_alpha
from evaluation.stats.basics import Codes, distinct
from evaluation.stats.judging import AltTest, alt_test, prediction_powered

NO_PICK = -1.0


@dataclass(frozen=True)
class OnCriterion:
    criterion: str
    order_consistency: float | None  # the share of units with one answer in both orders
    first_position: float | None  # A/B: the share of its wins that went to the response shown first
    with_people: Alpha  # over pairs of one person's answer and one of the judge's
    among_people: Alpha
    alt_test: AltTest
    means: list[dict[str, Any]]  # prediction-powered: by system, or in A/B each pair's net preference


def _in_terms_of(people: Judgments, judge: Judgments) -> Judgments:
    """The judge's rows with the people's codes. Its further items come last."""

    def codes(own: list[Any], known: list[Any]) -> Codes:
        places = {name: code for code, name in enumerate(known)}
        return np.array([places.get(name, -1) for name in own])

    items, rows = list(dict.fromkeys([*people.items, *judge.items])), judge.rows
    if people.kind == "ab":
        straight, turned = (codes([pair[::way] for pair in judge.pairs], people.pairs) for way in (1, -1))
        subject, flipped = np.maximum(straight, turned)[rows.subject], (straight < 0)[rows.subject]
        rows = replace(rows, value=np.where(flipped, 0.0 - rows.value, rows.value))
        rows = replace(rows, position=np.where(flipped, 1 - rows.position, rows.position))
    else:
        subject = codes(judge.systems, people.systems)[rows.subject]
    criterion = codes(judge.criteria, people.criteria)[rows.criterion]
    rows = replace(rows, item=codes(judge.items, items)[rows.item], subject=subject, criterion=criterion)
    return replace(
        people, rows=rows.where((subject >= 0) & (criterion >= 0)), items=items, raters=judge.raters
    )


def _means(people: Judgments, judge: Judgments, criterion: str) -> list[dict[str, Any]]:
    names = [f"{a} against {b}" for a, b in people.pairs] or people.systems
    found, sides = [], [people.on(criterion), judge.on(criterion)]
    for code, name in enumerate(names):
        own = [rows.where(rows.subject == code) for rows in sides]
        rated, judged = (np.unique(rows.item) for rows in own)
        y, f = map(item_means, own)
        both = np.isin(judged, rated)
        found.append({"name": name, **vars(prediction_powered(y[np.isin(rated, judged)], f[both], f[~both]))})
    return found


def _on_criterion(people: Judgments, judge: Judgments, criterion: str, epsilon: float) -> OnCriterion:
    theirs, its = answers_to(people, criterion), answers_to(judge, criterion)
    nominal = people.kind == "ab" or criterion == MOST_SUPPORTIVE
    level: Level = "nominal" if nominal else "ordinal"
    width = max(len(people.systems), len(people.pairs))
    keys, unit = distinct(its.item * width + its.subject)
    orders = np.full((len(keys), len(judge.raters)), np.nan)
    orders[unit, its.rater] = its.value
    steady = np.nanmin(orders, axis=1) == np.nanmax(orders, axis=1)
    twice = np.sum(~np.isnan(orders), axis=1) > 1
    # Where the orders disagree, the judge has no preference.
    undecided = DRAW if people.kind == "ab" else NO_PICK
    answer = np.where(steady | (not nominal), np.nanmean(orders, axis=1), undecided)

    theirs = theirs.where(np.isin(theirs.item * width + theirs.subject, keys))
    place = np.searchsorted(keys, theirs.item * width + theirs.subject)
    person, order = np.nonzero(~np.isnan(orders[place]))
    values = np.concatenate([theirs.value[person], orders[place[person], order]])
    pair, item = (np.tile(own, 2) for own in (np.arange(len(person)), theirs.item[person]))
    alt = alt_test(theirs.value, answer[place], place, theirs.item, theirs.rater, nominal, epsilon)
    decided = its.where((its.value != DRAW) & np.isin(its.position, [0, 1]) & (people.kind == "ab"))
    return OnCriterion(
        criterion=criterion,
        order_consistency=float(steady[twice].mean()) if twice.any() else None,
        first_position=float(np.mean(decided.value == 1 - 2 * decided.position)) if len(decided) else None,
        with_people=krippendorff_alpha(values, pair, item, level),
        among_people=krippendorff_alpha(theirs.value, place, theirs.item, level),
        alt_test=replace(alt, p={people.raters[int(code)]: p for code, p in alt.p.items()}),
        means=_means(people, judge, criterion),
    )


def assess_judge(people: Judgments, judge: Judgments, epsilon: float) -> list[OnCriterion]:
    if people.kind != judge.kind or people.kind == "cause":
        raise InputError(
            "A judge's table must hold ratings or A/B choices, of the same kind as the people's."
        )
    judge = _in_terms_of(people, judge)
    return [
        _on_criterion(people, judge, criterion, epsilon)
        for criterion in people.criteria
        if len(answers_to(people, criterion)) and len(answers_to(judge, criterion))
    ]
