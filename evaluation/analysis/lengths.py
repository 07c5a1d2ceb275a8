"""Whether the longer response does better, apart from which systems wrote the two."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from evaluation.analysis.contrasts import Differences, possible
from evaluation.analysis.families import members
from evaluation.analysis.judgments import Judgments, Rows
from evaluation.stats.basics import Interval, combine, group_means
from evaluation.stats.crossed import Crossed, crossed_test
from evaluation.stats.family import adjust


@dataclass(frozen=True)
class LengthBias:
    criterion: str
    excess: float | None  # what the longer of two responses gains: in net preference, or in points
    ci: Interval | None
    p: float | None
    p_adjusted: float | None
    reason: str | None


def _slope(pairs: list[Rows]) -> Crossed:
    """Of the result on which side is longer, within each pair of systems."""
    longer = np.concatenate([(sign := np.sign(rows.length)) - sign.mean() for rows in pairs])
    value = np.concatenate([rows.value - rows.value.mean() for rows in pairs])
    item, rater = (np.concatenate([getattr(rows, name) for rows in pairs]) for name in ("item", "rater"))
    if not (spread := np.mean(longer**2)):
        return Crossed(None, 0, 0, 0, reason="which system is longer never varies")
    slope = np.mean(longer * value) / spread
    # Each judgment's influence on the slope, so that the test's variance is the slope's.
    influence, screen = slope + longer * (value - slope * longer) / spread, combine(item, rater)
    first = np.unique(screen, return_index=True)[1]
    return crossed_test(group_means(screen, influence), item[first], rater[first])


def length_bias(judgments: Judgments) -> list[LengthBias]:
    if np.isnan(judgments.rows.length).any():
        return []
    pairs = defaultdict(list)
    for member in members(judgments, picks=False):
        if isinstance(member, Differences) and len(member.rows):
            pairs[member.criterion].append(member.rows)
    tests = [_slope(own) for own in pairs.values()]
    return [
        LengthBias(
            criterion, test.estimate, possible(judgments, criterion, test.ci), test.p, adjusted, test.reason
        )
        for criterion, test, adjusted in zip(pairs, tests, adjust(tests), strict=True)
    ]
