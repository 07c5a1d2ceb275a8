"""How often a yes-or-no criterion is met. Yes is the higher of its two points."""

from dataclasses import dataclass

import numpy as np

from evaluation.analysis.judgments import Judgments, majorities
from evaluation.analysis.ratings import by_system, scales
from evaluation.stats.basics import Interval
from evaluation.stats.counts import wilson_interval
from evaluation.stats.crossed import crossed_test


@dataclass(frozen=True)
class Acceptance:
    criterion: str
    system: str
    rate: float | None  # the mean of the items' shares of yes
    ci: Interval | None
    n: int
    items: int
    by_majority: int  # the items to which over half said yes


def acceptance_rates(judgments: Judgments) -> list[Acceptance]:
    found = []
    for criterion in scales(judgments):
        if not len(scored := judgments.on(criterion)):
            continue
        no, yes = judgments.scales.get(criterion) or (float(scored.value.min()), float(scored.value.max()))
        stated = criterion in judgments.scales or no == 0  # 4 and 5 alone may be of a longer scale
        if yes - no != 1 or not stated or not np.isin(scored.value, [no, yes]).all():
            continue
        for system, rows in by_system(judgments, scored).items():
            if (test := crossed_test(rows.value - no, rows.item, rows.rater)).estimate is None:
                continue
            # Near 0 or 1 the crossed interval shrinks to nothing, so it is never narrower than Wilson's.
            bounds = [*(test.ci or ()), *(wilson_interval(round(test.estimate * len(rows)), len(rows)) or ())]
            if test.ci is None:
                bounds += wilson_interval(round(test.estimate * test.items), test.items) or ()
            ci = max(0.0, min(bounds)), min(1.0, max(bounds))
            agreed = int(np.sum(majorities(rows, rows.value)[2] == yes))
            found.append(Acceptance(criterion, system, test.estimate, ci, len(rows), test.items, agreed))
    return found
