"""Whether raters favour a place on the screen. Balanced orders keep that out of the comparisons."""

from dataclasses import dataclass

import numpy as np

from annotation.studies.spec import MOST_SUPPORTIVE
from evaluation.analysis.agreement import answers_to
from evaluation.analysis.judgments import Judgments
from evaluation.stats.basics import Interval
from evaluation.stats.crossed import Crossed, crossed_test
from evaluation.stats.family import adjust


@dataclass(frozen=True)
class PositionBias:
    criterion: str
    position: int
    excess: float | None  # A/B: share first minus share second. Picks: share minus an even share
    ci: Interval | None
    p: float | None
    p_adjusted: float | None
    reason: str | None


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
        picks, slots = answers_to(judgments, MOST_SUPPORTIVE), len(judgments.systems)
        # Another tool's column of this name may count from 1, or count tasks.
        if len(picks) and np.isin(judgments.on(MOST_SUPPORTIVE).position, range(slots)).all():
            for slot in range(slots):
                excess = (picks.position == slot) - 1 / slots
                tests[MOST_SUPPORTIVE, slot] = crossed_test(excess, picks.item, picks.rater)
    return [
        PositionBias(*key, test.estimate, test.ci, test.p, adjusted, test.reason)
        for (key, test), adjusted in zip(tests.items(), adjust(list(tests.values())), strict=True)
    ]
