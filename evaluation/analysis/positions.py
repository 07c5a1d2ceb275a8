"""Whether raters favour a place on the screen. Balanced orders keep that out of the comparisons."""

from dataclasses import dataclass

import numpy as np

from annotation.studies.spec import MOST_SUPPORTIVE
from evaluation.analysis.agreement import answers_to
from evaluation.analysis.contrasts import possible
from evaluation.analysis.judgments import Judgments, Rows
from evaluation.analysis.ratings import scales
from evaluation.stats.basics import Interval, combine
from evaluation.stats.crossed import Crossed, crossed_test
from evaluation.stats.family import adjust


@dataclass(frozen=True)
class PositionBias:
    criterion: str
    position: int
    excess: float | None  # A/B: share first minus share second. Picks: share minus an even share.
    # Scores: the first response's minus the others' mean, in points
    ci: Interval | None
    p: float | None
    p_adjusted: float | None
    reason: str | None


def _first_against_the_rest(rows: Rows) -> Crossed | None:
    """None unless each rater's screen has one response at position 0, and others."""
    screen, first = combine(rows.item, rows.rater), rows.position == 0
    sizes = np.bincount(screen)
    if len(rows) and np.all(np.bincount(screen, first) == 1) and sizes.min() > 1:
        firsts, own = rows.where(first), screen[first]
        rest = (np.bincount(screen, rows.value)[own] - firsts.value) / (sizes[own] - 1)
        return crossed_test(firsts.value - rest, firsts.item, firsts.rater)
    return None


def position_bias(judgments: Judgments) -> list[PositionBias]:
    tests: dict[tuple[str, int], Crossed] = {}
    if judgments.kind == "ab":
        for criterion in judgments.criteria:
            rows = judgments.on(criterion)
            if len(rows) and np.isin(rows.position, [0, 1]).all():
                tests[criterion, 0] = crossed_test(
                    rows.value * (1 - 2 * rows.position), rows.unit, rows.rater
                )
    elif judgments.kind == "rating":
        for criterion in scales(judgments):
            if test := _first_against_the_rest(judgments.on(criterion)):
                tests[criterion, 0] = test
        picks, slots = answers_to(judgments, MOST_SUPPORTIVE), len(judgments.systems)
        # Another tool's column of this name may count from 1, or count tasks.
        if len(picks) and np.isin(judgments.on(MOST_SUPPORTIVE).position, range(slots)).all():
            for slot in range(slots):
                excess = (picks.position == slot) - 1 / slots
                tests[MOST_SUPPORTIVE, slot] = crossed_test(excess, picks.item, picks.rater)
    return [
        PositionBias(*key, test.estimate, possible(judgments, key[0], test.ci), test.p, adjusted, test.reason)
        for (key, test), adjusted in zip(tests.items(), adjust(list(tests.values())), strict=True)
    ]
