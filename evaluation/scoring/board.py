"""Runs the metrics, and makes the leaderboard: values, intervals, ranks and paired tests, as plain data."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import combinations

import numpy as np

from annotation.documents import Json
from annotation.names import REFERENCE
from evaluation.metrics.base import Column
from evaluation.metrics.scope import Scope
from evaluation.scoring.seeds import group_by_method
from evaluation.scoring.spec import ScoringSpec
from evaluation.stats.basics import SIGNIFICANCE, Values
from evaluation.stats.family import holm
from evaluation.stats.ranking import Entry, difference, swap_p
from evaluation.stats.resampling import half_sums, resampled_sums

RESAMPLES = 1000


@dataclass(frozen=True)
class Scores:
    board: Json
    each: Values  # items by rows by columns: every response's values, NaN where undefined


@dataclass(frozen=True)
class _Drawn:
    column: Column
    metric: str
    draws: dict[str, Values]  # by row
    halves: dict[str, Values]  # counts summed over all items, then over random halves
    scales: Mapping[str, str]


def score(spec: ScoringSpec, scope: Scope, left_out: int) -> Scores:
    rows, drawn, each = scope.rows, [], []
    signatures, notes = {}, {}
    for metric in spec.build_metrics():
        scope.progress.begin(metric.title)
        measured = metric.measure(scope)
        sums = resampled_sums(measured.counts, RESAMPLES, spec.selection.seed)
        signatures[metric.key], notes[metric.key] = measured.signature, measured.notes
        halves = half_sums(measured.counts, RESAMPLES, spec.selection.seed).swapaxes(0, 1)
        for column in measured.columns:
            draws = dict(zip(rows, column.value(sums).T, strict=True))
            drawn.append(
                _Drawn(column, metric.key, draws, dict(zip(rows, halves, strict=True)), measured.scales)
            )
            each.append((column.each or column.value)(measured.counts))

    items = len(scope.cases)
    empty = {name: sum(not case.responses[name].strip() for case in scope.cases) for name in scope.systems}
    methods = group_by_method(scope.systems, scope.provenance)
    lacking = f"; {left_out:,} others lack a response or a reference" if left_out else ""
    board = _table({name: [name] for name in scope.systems}, drawn, items, empty) | {
        "methods": _table(methods, drawn, items, empty) if len(methods) < len(scope.systems) else None,
        "references": _of_references(drawn, items) if REFERENCE in rows else None,
        "columns": [one.column.key for one in drawn],
        "about": {one.column.key: _about(one) for one in drawn},
        "signatures": signatures,
        "notes": {metric: own for metric, own in notes.items() if own},
        "caveats": {
            name: own for name in scope.systems if (own := scope.provenance.get(name, {}).get("caveats"))
        },
        "items": items,
        "left_out": left_out,
        "selection": spec.selection.describe() + lacking,
        "resampling": {"resamples": RESAMPLES, "seed": spec.selection.seed},
    }
    return Scores(board, np.stack(each, -1))


def _about(drawn: _Drawn) -> Json:
    names = ("heading", "better", "digits", "classifier")
    return {"metric": drawn.metric} | {name: getattr(drawn.column, name) for name in names}


def _of_references(drawn: Sequence[_Drawn], items: int) -> Json:
    entries = {one.column.key: Entry(one.draws[REFERENCE]) for one in drawn}
    return {
        "values": {key: entry.value for key, entry in entries.items()},
        "intervals": {key: entry.interval(items) for key, entry in entries.items()},
    }


def _table(runs: dict[str, list[str]], drawn: Sequence[_Drawn], items: int, empty: Mapping[str, int]) -> Json:
    """`order` is a list because PostgreSQL does not keep the order of an object's keys."""
    table: Json = {"order": list(runs), "runs": runs, "comparisons": []}
    table |= {part: {name: {} for name in runs} for part in ("systems", "intervals", "ranks", "spread")}
    for one in drawn:
        entries = {name: Entry.of_runs([one.draws[run] for run in own]) for name, own in runs.items()}
        ranks, comparisons = _compare(one, entries, runs, items)
        table["comparisons"] += comparisons
        for name, entry in entries.items():
            table["systems"][name][one.column.key] = entry.value
            table["intervals"][name][one.column.key] = entry.interval(items, one.column.limits)
            table["ranks"][name][one.column.key] = ranks.get(name)
            if entry.runs > 1 and entry.value is not None:
                table["spread"][name][one.column.key] = entry.spread
    for name, own in runs.items():
        table["systems"][name]["empty"] = sum(empty[run] for run in own)
    return table


def _compare(
    drawn: _Drawn, entries: dict[str, Entry], runs: Mapping[str, list[str]], items: int
) -> tuple[dict[str, int], list[Json]]:
    """Ranks, and a test of each pair with the better one first. A column's tests are one Holm family."""
    entries, better = (
        {n: entry for n, entry in entries.items() if entry.value is not None},
        drawn.column.better,
    )
    scales = {name: drawn.scales.get(runs[name][0]) for name in entries}
    halves = {name: np.mean([drawn.halves[run] for run in runs[name]], axis=0) for name in entries}
    by_distance = better == "closest" and REFERENCE in drawn.draws
    if by_distance:
        entries = {name: entry.distance_to(Entry(drawn.draws[REFERENCE])) for name, entry in entries.items()}
    sign = 1 if by_distance or better == "lower" else -1
    cost = {name: round(sign * float(entry.draws[0]), 10) for name, entry in entries.items()}
    pairs = [(a, b) for a, b in combinations(sorted(cost, key=cost.__getitem__), 2) if scales[a] == scales[b]]
    tests = [
        difference(entries[a], entries[b], items, swap_p(drawn.column.value, halves[a], halves[b]))
        for a, b in pairs
    ]
    comparisons = [
        {"metric": drawn.column.key, "a": a, "b": b, "of": "distances" if by_distance else "values"}
        | asdict(test)
        | {"p_adjusted": adjusted, "significant": adjusted is not None and adjusted < SIGNIFICANCE}
        for (a, b), test, adjusted in zip(pairs, tests, holm([test.p for test in tests]), strict=True)
    ]
    if not (by_distance or better in ("higher", "lower")) or len({scales[name] for name in cost}) > 1:
        return {}, comparisons
    return {name: 1 + sum(other < own for other in cost.values()) for name, own in cost.items()}, comparisons
