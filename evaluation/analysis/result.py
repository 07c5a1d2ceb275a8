"""The whole analysis of one table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import orjson

from evaluation.analysis.acceptance import Acceptance, acceptance_rates
from evaluation.analysis.agreement import Agreement, measure_agreement
from evaluation.analysis.judgments import Judgments, Kind
from evaluation.analysis.lengths import LengthBias, length_bias
from evaluation.analysis.positions import PositionBias, position_bias
from evaluation.analysis.preferences import Preference, compare_preferences
from evaluation.analysis.rankings import Ranking, rank_systems
from evaluation.analysis.ratings import Comparison, Mean, compare_scores, mean_scores
from evaluation.analysis.supportive import MostSupportive, analyse_picks
from evaluation.stats.alpha import Level
from evaluation.stats.sequential import final_level


def plain(result: Any) -> Any:
    return orjson.loads(orjson.dumps(result))


@dataclass(frozen=True)
class Analysis:
    protocol: Kind
    provisional: bool  # the study is still running, so its comparisons carry no verdict
    items: int = 0
    raters: Sequence[str] = ()
    judgments: int = 0
    simulated: bool = False
    agreement: Sequence[Agreement] = ()
    means: Sequence[Mean] = ()
    comparisons: Sequence[Comparison] = ()
    preferences: Sequence[Preference] = ()
    most_supportive: MostSupportive | None = None
    position_bias: Sequence[PositionBias] = ()
    length_bias: Sequence[LengthBias] = ()
    rankings: Sequence[Ranking] = ()
    acceptance: Sequence[Acceptance] = ()
    ended_at_look: int | None = None
    confidence: float = 0.95  # of the comparisons' intervals
    caveats: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by system, in a stored study

    def as_plain_data(self) -> dict[str, Any]:
        """The JSON document. A process that shows it need not import NumPy or SciPy."""
        document: dict[str, Any] = plain(self)
        return document


def analyse(judgments: Judgments, level: Level = "ordinal", provisional: bool = False) -> Analysis:
    rated, rows = judgments.kind == "rating", judgments.rows
    return Analysis(
        protocol=judgments.kind,
        items=len(np.unique(rows.item)),
        raters=[judgments.raters[code] for code in np.unique(rows.rater)],
        judgments=len(rows),
        simulated=judgments.simulated,
        provisional=provisional,
        agreement=measure_agreement(judgments, level),
        means=mean_scores(judgments) if rated else [],
        comparisons=compare_scores(judgments, provisional) if rated else [],
        preferences=compare_preferences(judgments, provisional) if judgments.kind == "ab" else [],
        most_supportive=analyse_picks(judgments, provisional) if rated else None,
        position_bias=position_bias(judgments),
        length_bias=length_bias(judgments),
        rankings=rank_systems(judgments) if judgments.kind == "ab" else [],
        acceptance=acceptance_rates(judgments) if rated else [],
        ended_at_look=judgments.ended_at,
        confidence=round(1 - final_level(judgments.ended_at, True), 4),
    )
