"""What the options of `analyze` do to a file's judgments."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from annotation.errors import InputError, listed, quoted
from annotation.names import name_key
from evaluation.analysis.judgments import Judgments
from evaluation.stats.basics import combine


def with_primary(judgments: Judgments, a: str, b: str, criterion: str) -> Judgments:
    if a == b or not {a, b} <= set(judgments.systems) or criterion not in judgments.criteria:
        known = f"two of {listed(judgments.systems)} and one of {listed(judgments.criteria)}"
        raise InputError(f"The primary comparison needs {known}.")
    reverse = (
        (b, a) in judgments.pairs
        if judgments.pairs
        else judgments.systems.index(a) > judgments.systems.index(b)
    )
    return replace(judgments, primary=(b, a, criterion) if reverse else (a, b, criterion))


def only_raters(judgments: Judgments, names: Sequence[str]) -> Judgments:
    codes = {name_key(name): code for code, name in enumerate(judgments.raters)}
    if unknown := [name for name in names if name_key(name) not in codes]:
        raise InputError(
            f"--raters: there is no {listed(unknown)}. The raters are {listed(judgments.raters)}."
        )
    kept = judgments.where(np.isin(judgments.rows.rater, [codes[name_key(name)] for name in names]))
    return replace(kept, raters_per_item=None)


def grouped(judgments: Judgments, names: Sequence[str]) -> Judgments:
    """Each name becomes one system, with all those that begin with it: SVM takes SVM-NEWS and SVM-JOURNAL."""
    if judgments.kind != "rating":
        raise InputError("--group is for ratings.")
    group = np.full(len(judgments.systems), -1)
    for code, name in sorted(enumerate(names), key=lambda entry: len(entry[1])):  # the longest name wins
        start = re.compile(rf"{re.escape(name_key(name))}(?![^\W_])")
        if not any(own := [bool(start.match(name_key(system))) for system in judgments.systems]):
            raise InputError(f"--group: {quoted(name)} begins none of {listed(judgments.systems)}.")
        group[own] = code
    rows = replace(judgments.rows, subject=group[judgments.rows.subject])
    rows = rows.where(rows.subject >= 0)
    if combine(rows.item, rows.rater, rows.criterion, rows.subject).max(initial=-1) + 1 < len(rows):
        raise InputError("--group: one rater scored several systems of one group on the same item.")
    return replace(judgments, rows=rows, systems=list(names), primary=None)
