"""Arranges an analysis into the tables and sections of the results page. It computes no statistic."""

from collections import Counter
from typing import Any

from annotation.documents import Json
from annotation.models import Study
from annotation.studies.spec import Criterion
from evaluation.dashboard.trace import trace_url
from evaluation.figures import decimal, percent
from evaluation.tables import supporting_tables

HEAT_MAP_RATERS = 24


def score_colour(criterion: Criterion, score: float) -> str:
    return f"step{round(10 * (score - criterion.low) / (criterion.high - criterion.low or 1))}"


def score_legend(criterion: Criterion) -> list[tuple[str, str]]:
    return [(f"{s:g}", score_colour(criterion, s)) for s in criterion.points]


def contrasts_of(analysis: Json) -> list[Json]:
    """The primary one first."""
    picks = analysis["most_supportive"]
    found = analysis["comparisons"] + analysis["preferences"] + (picks["comparisons"] if picks else [])
    return sorted(found, key=lambda contrast: not contrast["primary"])


def page_layout(study: Study, analysis: Json) -> Json:
    spec, picks, contrasts = study.spec, analysis["most_supportive"], contrasts_of(analysis)
    means = {(mean["system"], mean["criterion"]): mean for mean in analysis["means"]}
    shares = {share["system"]: share for share in picks["shares"]} if picks else {}
    disputed = [
        dispute["item_id"] for agreement in analysis["agreement"] for dispute in agreement["disputed"]
    ]
    texts = dict(study.dataset.items.filter(key__in=disputed).values_list("key", "context"))
    return {
        "names": spec.names,
        "provisional": analysis["provisional"],
        "tables": list(supporting_tables(analysis, spec.names)),
        "headline": next((contrast for contrast in contrasts if contrast["primary"]), None),
        "systems": [
            {
                "name": system,
                "means": [means.get((system, criterion.key)) for criterion in spec.criteria],
                "picks": shares.get(system),
            }
            for system in spec.systems
        ],
        "sections": [
            {
                "criterion": criterion,
                "contrasts": [contrast for contrast in contrasts if contrast["criterion"] == criterion.key],
                "ranked": any(
                    r["criterion"] == criterion.key and r["systems"][2:] for r in analysis["rankings"]
                ),
                "legend": score_legend(criterion),
            }
            for criterion in spec.criteria
        ],
        "agreements": [
            agreement
            | {
                "heat_map": _heat_map(study, analysis["raters"], agreement),
                "disputed": [
                    dispute | {"text": texts[dispute["item_id"]] or dispute["item_id"]}
                    for dispute in agreement["disputed"]
                ],
            }
            for agreement in analysis["agreement"]
        ],
    }


def _heat_cell(study: Study, criterion: str, pair: Json) -> dict[str, str]:
    """Its texts are made here, once, since it stands twice in a table of hundreds."""
    undefined, shared = (
        pair["alpha"] is None,
        f"{pair['units']} shared, {percent(pair['raw_agreement'])} raw agreement",
    )
    return {
        "step": str(round(10 * max(0, pair["alpha"] or 0))),
        "url": trace_url(study.pk, criterion=criterion, rater=pair["raters"]),
        "title": f"{' and '.join(pair['raters'])}: {shared}",
        "alpha": "" if undefined else decimal(pair["alpha"]),
        "below": pair["reason"] if undefined else decimal(pair["kappa"]),
    }


def _heat_map(study: Study, raters: list[str], agreement: Json) -> Json:
    """The raters who share the most work, each with a cell for every other."""
    pairs = agreement["pairs"]
    shared: Counter[str] = Counter()
    for pair in pairs:
        shared.update(dict.fromkeys(pair["raters"], pair["units"]))
    busiest = {rater for rater, _ in shared.most_common(HEAT_MAP_RATERS)}
    shown = [rater for rater in raters if rater in busiest]
    cells = {
        frozenset(pair["raters"]): _heat_cell(study, agreement["criterion"], pair)
        for pair in pairs
        if busiest.issuperset(pair["raters"])
    }
    rows = [(rater, [cells.get(frozenset((rater, other))) for other in shown]) for rater in shown]
    return {"rows": rows, "left_out": len(shared) - len(shown)}


def side_by_side(*analyses: dict[str, Any]) -> list[tuple[str, list[dict[str, Any] | None]]]:
    """Each comparison and each alpha, with its figures in each analysis. The primary comparison is first."""

    def figures(analysis: dict[str, Any]) -> dict[str, dict[str, Any]]:
        return {
            f"{c['a']} − {c['b']}, {c['criterion']}": {
                "value": c["difference"],
                "ci": c["ci"],
                "p": None if analysis["provisional"] else c["p_adjusted"],
            }
            for c in contrasts_of(analysis)
        } | {
            f"α, {a['criterion']}": {"value": a["alpha"], "ci": a["ci"], "p": None}
            for a in analysis["agreement"]
        }

    sides = list(map(figures, analyses))
    return [(name, [side.get(name) for side in sides]) for name in sides[-1] | sides[0]]
