"""A leaderboard arranged for reading, on a page or in a terminal."""

from collections import defaultdict

from annotation.documents import Json
from evaluation.classifiers.quality import quality_line
from evaluation.figures import decimal, interval
from evaluation.metrics import METRICS
from evaluation.metrics.words import WordCategories
from evaluation.training import TASKS

DIRECTIONS = {
    "higher": ("↑", "Higher is better."),
    "lower": ("↓", "Lower is better."),
    "closest": ("≈", "Closest to the references' own value is best."),
    "": ("", "Neither higher nor lower is better, so the systems are not ranked."),
}


def columns_of(board: Json) -> list[Json]:
    found = []
    for key in board["columns"]:
        about = board["about"][key]
        arrow, direction = DIRECTIONS[about["better"]]
        if classifier := about["classifier"]:
            quality = (
                f"{TASKS[classifier['task']]}, number {classifier['number']}. {quality_line(classifier)}"
            )
            about = about | {"quality": quality}
        found.append(about | {"key": key, "arrow": arrow, "direction": direction})
    return sorted(found, key=lambda column: column["metric"] == WordCategories.key)  # they can be dozens


def metrics_of(board: Json) -> list[Json]:
    return [
        {
            "title": metric.title,
            "key": key,
            "signature": board["signatures"][key],
            "notes": board["notes"].get(key, []),
        }
        for key, metric in METRICS.items()
        if key in board["signatures"]
    ]


def _cell(column: Json, value: float | None, bounds: list[float] | None) -> Json:
    shown = {"value": decimal(value, column["digits"]), "ci": bounds and interval(bounds, column["digits"])}
    return shown | {"key": column["key"], "number": value, "bounds": bounds}


def table_rows(board: Json, table: Json, by: str = "") -> list[Json]:
    """`table` is the board itself, or its methods. A leader is the best, or not clearly behind it."""
    columns = columns_of(board)
    tested, behind = set(), defaultdict(set)
    for test in table["comparisons"]:
        if test["p"] is not None:
            tested.add(test["metric"])
        if table["ranks"][test["a"]][test["metric"]] == 1 and (
            test["significant"] or (test["p"] is None and test["difference"])
        ):
            behind[test["metric"]].add(test["b"])

    def place(name: str) -> tuple[float, float]:
        value = table["systems"][name].get(by)
        return (table["ranks"][name].get(by) or 0, -value) if value is not None else (float("inf"), 0)

    rows = []
    for name in sorted(table["order"], key=place):
        values, spread = table["systems"][name], table["spread"][name]
        cells = [
            _cell(column, values[key], table["intervals"][name][key])
            | {"spread": decimal(spread[key], column["digits"]) if key in spread else ""}
            | {"leads": key in tested and bool(table["ranks"][name][key]) and name not in behind[key]}
            for column in columns
            for key in [column["key"]]
        ]
        runs = table["runs"][name]
        caveats = list(dict.fromkeys(one for run in runs for one in board.get("caveats", {}).get(run, [])))
        rows.append(
            {"name": name, "runs": runs, "cells": cells, "empty": values["empty"], "caveats": caveats}
            | {"tested": bool(tested)}
        )
    if (own := board["references"]) and any(value is not None for value in own["values"].values()):
        cells = [_cell(c, own["values"][c["key"]], own["intervals"][c["key"]]) for c in columns]
        rows.append({"name": "References", "runs": [], "cells": cells, "empty": 0})
    return rows
