"""Finds the items behind a figure of the dashboard."""

import numpy as np

from annotation.names import TIE
from evaluation.analysis.agreement import answers_to
from evaluation.analysis.judgments import OUTCOMES, Judgments, Rows, majorities
from evaluation.analysis.supportive import passed_over_items, winners
from evaluation.dashboard.trace import NO_MAJORITY, Trace
from evaluation.stats.basics import Codes, distinct, group_means


def items_behind(judgments: Judgments, trace: Trace) -> list[str]:
    return [judgments.items[code] for code in _find(judgments, trace)]


def _codes(names: list[str], wanted: list[str]) -> list[int]:
    return [code for code, name in enumerate(names) if name in wanted]


def _find(judgments: Judgments, trace: Trace) -> Codes:
    if trace.item:
        return np.array(_codes(judgments.items, [trace.item]), dtype=int)
    if trace.passed_over:
        return passed_over_items(judgments)
    if trace.picked or trace.decided is not None:
        items, winner, _ = winners(judgments)
        if trace.picked:
            return items[np.isin(winner, _codes(judgments.systems, [trace.picked]))]
        return np.extract(np.isnan(winner) != trace.decided, items)
    if trace.rater:
        return _shared_by(judgments, answers_to(judgments, trace.criterion), trace.rater)

    rows = judgments.on(trace.criterion) if trace.criterion else judgments.rows
    if trace.system and judgments.kind == "ab":
        rows = rows.where(
            np.isin(rows.subject, [c for c, pair in enumerate(judgments.pairs) if [*pair] == trace.system])
        )
    elif trace.system:
        rows = rows.where(np.isin(rows.subject, _codes(judgments.systems, trace.system)))
    if trace.majority:
        items, _, winner = majorities(rows, rows.value)
        return items[
            np.isnan(winner) if trace.majority == NO_MAJORITY else winner == OUTCOMES[trace.majority]
        ]
    if trace.outcome or trace.score is not None:
        rows = rows.where(
            rows.value == (trace.score if trace.score is not None else OUTCOMES[trace.outcome or TIE])
        )
    return np.unique(rows.item)


def _shared_by(judgments: Judgments, rows: Rows, raters: list[str]) -> Codes:
    """The items that all these raters judged, those where they differ most first."""
    rows = rows.where(np.isin(rows.rater, _codes(judgments.raters, raters)))
    unit = rows.unit
    rows = rows.where(np.bincount(unit)[unit] == len(raters))
    unit = rows.unit
    items, item = distinct(rows.item)
    spread = group_means(item, np.abs(rows.value - group_means(unit, rows.value)[unit]))
    return np.asarray(items[np.argsort(-spread, kind="stable")])
