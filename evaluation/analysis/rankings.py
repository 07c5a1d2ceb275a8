"""All systems of an A/B study on one scale. Descriptive: the verdicts are the pairs'."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from evaluation.analysis.judgments import Judgments
from evaluation.stats.basics import distinct
from evaluation.stats.bradley_terry import bradley_terry

MAX_SYSTEMS = 60


@dataclass(frozen=True)
class Ranking:
    criterion: str
    systems: list[dict[str, Any]]  # the strongest first
    tie_parameter: float | None = None
    smoothed: bool = False
    reason: str | None = None


def rank_systems(judgments: Judgments) -> list[Ranking]:
    sides = np.array([[judgments.systems.index(name) for name in pair] for pair in judgments.pairs])
    rankings = []
    for criterion in judgments.criteria:
        if not len(rows := judgments.on(criterion)):
            continue
        codes, compared = distinct(sides[rows.subject])
        if len(codes) > MAX_SYSTEMS:
            rankings.append(Ranking(criterion, [], reason=f"over {MAX_SYSTEMS} systems"))
            continue
        fit = bradley_terry(compared[:, 0], compared[:, 1], rows.value, rows.item, rows.rater)
        named = [
            {"system": judgments.systems[c], **vars(one)}
            for c, one in zip(codes, fit.strengths, strict=False)
        ]
        named.sort(key=lambda one: one["rank"])
        rankings.append(Ranking(criterion, named, fit.tie_parameter, fit.smoothed, fit.reason))
    return rankings
