"""How far raters agree, per criterion."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from annotation.studies.spec import MOST_SUPPORTIVE
from evaluation.analysis.judgments import OUTCOMES, Judgments, Rows
from evaluation.stats.alpha import Alpha, Level, krippendorff_alpha
from evaluation.stats.basics import combine, distinct, group_means
from evaluation.stats.icc import Icc, intraclass
from evaluation.stats.kappa import Fleiss, RaterPair, fleiss_kappa, positive_agreement, rater_pairs

MOST_DISPUTED = 8
FEW_ITEMS = 30  # with 10 items the interval covered 90% in simulation
MAX_CATEGORIES = 21


@dataclass(frozen=True)
class Dispute:
    item_id: str
    # Nominal: the share of rater pairs that differ. Otherwise their root mean square gap, in points.
    disagreement: float


@dataclass(frozen=True, kw_only=True)
class Agreement(Alpha):
    criterion: str
    few_items: bool
    fleiss: Fleiss
    weighted_kappa: float | None  # scores only: the pairs' mean, by the units that each shares
    icc: Icc | None  # scores only
    positive_agreement: float | None  # causes only
    prevalence: dict[str, float]
    pairs: list[dict[str, Any]]
    disputed: list[Dispute]


def answers_to(judgments: Judgments, criterion: str) -> Rows:
    """One row per unit and rater. For the pick, the unit is the item and the value is the system picked."""
    rows = judgments.on(criterion)
    if judgments.kind != "rating" or criterion != MOST_SUPPORTIVE:
        return rows
    picks = rows.where(rows.value == 1)
    return replace(picks, value=picks.subject.astype(float), subject=np.zeros_like(picks.subject))


def measure_agreement(judgments: Judgments, rating_level: Level) -> list[Agreement]:
    found = []
    for criterion in judgments.criteria:
        if not len(rows := answers_to(judgments, criterion)):
            continue
        scored = judgments.kind == "rating" and criterion != MOST_SUPPORTIVE
        level: Level = rating_level if scored else "nominal"
        unit = rows.unit
        alpha = krippendorff_alpha(rows.value, unit, rows.item, level)
        pairs = rater_pairs(rows.value, unit, rows.rater, level)
        found.append(
            Agreement(
                **vars(alpha),
                criterion=criterion,
                few_items=alpha.items < FEW_ITEMS,
                fleiss=fleiss_kappa(rows.value, unit),
                weighted_kappa=_mean_weighted_kappa(pairs),
                icc=intraclass(rows.value, unit, rows.rater) if scored else None,
                positive_agreement=positive_agreement(rows.value, unit)
                if judgments.kind == "cause"
                else None,
                prevalence=_prevalence(judgments, rows, scored),
                pairs=[vars(pair) | {"raters": [judgments.raters[r] for r in pair.raters]} for pair in pairs],
                disputed=_most_disputed(judgments, rows, level),
            )
        )
    return found


def _mean_weighted_kappa(pairs: list[RaterPair]) -> float | None:
    known = [(pair.weighted_kappa, pair.units) for pair in pairs if pair.weighted_kappa is not None]
    return sum(kappa * units for kappa, units in known) / sum(units for _, units in known) if known else None


def _prevalence(judgments: Judgments, rows: Rows, scored: bool) -> dict[str, float]:
    values, counts = np.unique(rows.value, return_counts=True)
    if scored and len(values) > MAX_CATEGORIES:
        return {}
    labels: dict[float, str] = {
        "ab": {value: outcome for outcome, value in OUTCOMES.items()},
        "cause": {0.0: "unmarked", 1.0: "marked"},
        "rating": {} if scored else {float(code): name for code, name in enumerate(judgments.systems)},
    }[judgments.kind]
    return {
        labels.get(v, f"{v:g}"): int(count) / len(rows)
        for v, count in zip(values.tolist(), counts, strict=True)
    }


def _most_disputed(judgments: Judgments, rows: Rows, level: Level) -> list[Dispute]:
    unit = rows.unit
    rows = rows.where(np.bincount(unit)[unit] > 1)
    if not len(rows):
        return []
    unit = rows.unit
    sizes = np.bincount(unit)[unit]
    if level == "nominal":
        same = combine(unit, distinct(rows.value)[1])
        gaps = (sizes - np.bincount(same)[same]) / (sizes - 1)
    else:
        gaps = 2 * (rows.value - group_means(unit, rows.value)[unit]) ** 2 * sizes / (sizes - 1)
    items, item = distinct(rows.item)
    by_item = (group_means(item, gaps) ** (1 if level == "nominal" else 0.5)).round(10)
    worst = np.argsort(-by_item, kind="stable")[:MOST_DISPUTED]
    return [
        Dispute(judgments.items[items[index]], float(by_item[index])) for index in worst if by_item[index]
    ]
