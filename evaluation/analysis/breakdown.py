"""Results within each value of an item column. Exploratory, so there are no verdicts."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from annotation.corpus.columns import OF_ITEM
from annotation.errors import InputError, quoted
from annotation.files.table import Table
from annotation.judgments.roles import ALIASES
from annotation.names import name_key
from evaluation.analysis import cells
from evaluation.analysis.contrasts import possible
from evaluation.analysis.families import members
from evaluation.analysis.judgments import Judgments
from evaluation.analysis.ratings import Mean, mean_scores
from evaluation.stats.alpha import Alpha, krippendorff_alpha
from evaluation.stats.basics import MIN_ITEMS
from evaluation.stats.family import adjust
from evaluation.stats.sequential import at_level, final_level

MAX_GROUPS, MAX_NUMBERS = 50, 12
EMPTY = "(empty)"


@dataclass(frozen=True)
class Group:
    value: str
    items: int
    means: list[Mean]
    comparisons: list[dict[str, Any]]
    agreement: Alpha | None  # of causes


@dataclass(frozen=True)
class Breakdown:
    column: str
    groups: list[Group]


def column_in(table: Table, chosen: Mapping[str, str], name: str) -> dict[str, str]:
    """A file's column, by item id."""
    index = None
    with suppress(InputError):
        index = table.column(OF_ITEM + name)
    index = table.column(name) if index is None else index
    item, found = cells.Columns(table, table.roles(ALIASES, chosen)).index["item_id"], dict[str, str]()
    for number, row in table.rows:
        key, value = str(row[item]).strip(), str(row[index]).strip()
        if value and name_key(found.setdefault(key, value)) != name_key(value):
            raise table.error(number, f"item {quoted(key)} has two values of {quoted(name)}; --by needs one")
    return found


def _in_quartiles(labels: list[str]) -> list[str]:
    """For a column with many numbers. Any other stays as it is."""
    try:
        numbers = np.array([cells.number("" if label == EMPTY else label) for label in labels])
    except ValueError:
        return labels
    if len(np.unique(known := numbers[~np.isnan(numbers)])) <= MAX_NUMBERS:
        return labels
    part = np.where(np.isnan(numbers), -1, np.searchsorted(np.quantile(known, [0.25, 0.5, 0.75]), numbers))
    names = {n: f"{(own := numbers[part == n]).min():g} to {own.max():g}" for n in np.unique(part)}
    return [EMPTY if n < 0 else names[n] for n in part]


def break_down(judgments: Judgments, column: str, values: Mapping[str, str]) -> Breakdown:
    """All its comparisons form one Holm family."""
    judged, item = np.unique(judgments.rows.item, return_inverse=True)
    spelling = cells.first_spelling()
    labels = [spelling(values.get(judgments.items[code], "").strip() or EMPTY) for code in judged]
    names, unordered = np.unique(_in_quartiles(labels), return_inverse=True)
    if len(names) > MAX_GROUPS:
        raise InputError(f"{quoted(column)} has {len(names):,} values here; a breakdown takes {MAX_GROUPS}.")
    codes, ordered = cells.in_natural_order(unordered, names.tolist())
    groups, tests, entries = [], [], []
    for code, value in enumerate(ordered):
        own = judgments.where(codes[item] == code)
        rows, comparisons = own.rows, []
        for member in members(own):
            test = member.test()
            named: dict[str, Any] = {
                "criterion": member.criterion,
                "a": member.a,
                "b": member.b,
                "design": member.design,
            }
            comparisons.append(entry := named | {"difference": test.estimate, "items": test.items})
            entry |= {"ci": None, "p": None, "p_adjusted": None}
            entry["reason"] = test.reason or (
                f"fewer than {MIN_ITEMS} items" if test.items < MIN_ITEMS else None
            )
            if not entry["reason"]:
                tests.append(replace(test, ci=possible(judgments, member.criterion, test.ci)))
                entries.append(entry)
        alpha = (
            krippendorff_alpha(rows.value, rows.unit, rows.item, "nominal") if own.kind == "cause" else None
        )
        means = mean_scores(own) if own.kind == "rating" else []
        groups.append(Group(value, int(np.sum(codes == code)), means, comparisons, alpha))
    for entry, test, adjusted in zip(entries, tests, adjust(tests), strict=True):
        entry |= {
            "ci": test.ci,
            "p": test.p,
            "p_adjusted": at_level(adjusted, final_level(judgments.ended_at, False)),
        }
    return Breakdown(column, groups)
