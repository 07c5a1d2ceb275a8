"""Each response's own values: as a table to export, and in order of one metric."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from annotation.corpus.turns import turns
from annotation.documents import Json
from annotation.files.writing import Export
from annotation.names import REFERENCE
from evaluation.metrics.scope import Case
from evaluation.metrics.words import merged
from evaluation.scoring.jobs import cases_of, response_values
from evaluation.stats.basics import Values
from generation.models import Job


def rows_of(board: Json) -> list[str]:
    return [*board["order"], *[REFERENCE] * bool(board["references"])]


def _plain(values: Values) -> list[float | None]:
    return [None if value != value else value for value in values.tolist()]


def export_values(board: Json, each: Values, cases: Sequence[Case]) -> Export:
    """An item's references are one row, with their texts joined."""

    def rows() -> Iterator[list[Any]]:
        for case, own in zip(cases, each, strict=True):
            for name, values in zip(rows_of(board), own, strict=True):
                yield [case.key, name, merged(case, name), *_plain(values)]

    return Export(["item_id", "system", "response", *board["columns"]], rows())


def export_job(pk: int) -> Export:
    job = Job.objects.get(pk=pk)
    return export_values(job.result, response_values(job), cases_of(job, job.items))


def in_order(pk: int, column: str, system: str, lowest_first: bool, shown: slice) -> list[Json]:
    """Some items, by one system's value in one column, with every system's response and value."""
    job = Job.objects.get(pk=pk)
    assert job.dataset
    rows, values = rows_of(job.result), response_values(job)[..., job.result["columns"].index(column)]
    order = np.argsort(values[:, rows.index(system)] * (1 if lowest_first else -1), kind="stable")[shown]
    return [
        {
            "key": case.key,
            "emotion": case.emotion,
            "turns": turns(case.context, job.dataset.kind),
            "responses": sorted(
                ((name, merged(case, name), value) for name, value in zip(rows, _plain(own), strict=True)),
                key=lambda response: (response[0] != system, response[0] != REFERENCE),
            ),
        }
        for case, own in zip(cases_of(job, [job.items[n] for n in order]), values[order], strict=True)
    ]
