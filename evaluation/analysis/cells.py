"""Reads the cells of a judgments table, a column at a time. Each distinct cell is parsed once."""

import math
import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from annotation.errors import listed, quoted
from annotation.files.coded import coded
from annotation.files.table import LISTED_PROBLEMS, Table
from annotation.judgments.roles import ORIGIN
from annotation.names import name_key
from evaluation.stats.basics import Codes, Values, combine

GAPS = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", ".", "{}"}
FLAGS = {"true": 1.0, "yes": 1.0, "y": 1.0, "false": 0.0, "no": 0.0, "n": 0.0}
MAX_SCORE = 1e12
DIGITS = re.compile(r"\d+")


def name(cell: str) -> str:
    if not cell:
        raise ValueError("is empty")
    return cell


def number(cell: str, advice: str = "") -> float:
    """NaN for a gap."""
    if cell.casefold() in GAPS:
        return math.nan
    if re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", cell):
        raise ValueError(f"{quoted(cell)} could have a decimal or a thousands comma. Use a decimal point")
    try:
        value = (
            FLAGS[cell.casefold()]
            if cell.casefold() in FLAGS
            else float(cell.replace(",", ".").replace("−", "-"))
        )
    except ValueError:
        raise ValueError(f"{quoted(cell)} is not a number{advice}") from None
    if not abs(value) <= MAX_SCORE:
        raise ValueError(f"{quoted(cell)} is beyond the limit of {MAX_SCORE:g}")
    return value


def score(cell: str) -> float:
    return number(cell, ". For labels, give their order with --scale")


def flag(cell: str) -> float:
    try:
        value = number(cell)
    except ValueError:
        value = -1
    if value not in (0, 1) and not math.isnan(value):
        raise ValueError(f"{quoted(cell)} is neither 0 nor 1")
    return value


def on_scale(labels: Sequence[str]) -> Callable[[str], float]:
    """Labels count 1, 2, 3... in the order given, never in the alphabet's."""
    scores = {label.strip().casefold(): float(score) for score, label in enumerate(labels, 1)}

    def place(cell: str) -> float:
        if cell.casefold() not in scores and cell.casefold() not in GAPS:
            raise ValueError(f"{quoted(cell)} is not on the scale {listed(labels)}")
        return scores.get(cell.casefold(), math.nan)

    return place


class Columns:
    """A table's columns by role."""

    def __init__(self, table: Table, roles: Mapping[int, str]) -> None:
        self.table = table
        self.rows = coded(table.rows)
        self.index = {role: index for index, role in roles.items()}

    def __contains__(self, role: str) -> bool:
        return role in self.index

    def source(self, row: int, index: int) -> str:
        """The column of the user's file that a cell came from."""
        made = ORIGIN in self and self.table.columns[index] in ("score", "winner")
        return str(self.rows[row][1][self.index[ORIGIN]]) if made else self.table.columns[index]

    def column(self, index: int) -> tuple[Codes, list[Any]]:
        """For each row, an index into the column's distinct cells."""
        return np.asarray(self.rows.codes[index]), self.rows.cells[index]

    def _distinct(self, indexes: Sequence[int]) -> tuple[Codes, Iterable[tuple[Any, ...]]]:
        """The same for several columns together, in order of appearance."""
        own = list(map(self.column, indexes))
        if len(own) == 1:
            return own[0][0], zip(own[0][1])
        together = combine(*(codes for codes, _ in own))
        firsts = np.unique(together, return_index=True)[1]
        rows = np.sort(firsts)
        found = ([cells[code] for code in codes[rows].tolist()] for codes, cells in own)
        return np.searchsorted(rows, firsts)[together], zip(*found, strict=True)

    def parse[Parsed: Hashable](
        self, roles: Sequence[str], parse: Callable[..., Parsed]
    ) -> tuple[Codes, list[Parsed]]:
        """For each row, an index into the distinct results of `parse(*cells)`, in order of appearance."""
        if missing := [role for role in roles if role not in self]:
            raise self.table.missing(missing[0])
        indexes = [self.index[role] for role in roles]
        codes, cells = self._distinct(indexes)
        results: dict[Parsed, int] = {}
        merged, problems = [], dict[int, str]()
        for code, cell in enumerate(cells):
            try:
                result = parse(*(str(part).strip() for part in cell))
            except ValueError as error:
                problems[code] = str(error)
                if len(problems) > LISTED_PROBLEMS:
                    break
            else:
                merged.append(results.setdefault(result, len(results)))
        if problems:
            raise self.table.refusal(
                (self.table.rows[int(n)][0], f"{self.source(int(n), indexes[0])} {problems[codes[n]]}")
                for n in np.flatnonzero(np.isin(codes, list(problems)))
            )
        return np.array(merged, dtype=np.int64)[codes], list(results)

    def numbers(self, role: str, parse: Callable[[str], float] = number) -> Values:
        codes, values = self.parse([role], parse)
        return np.asarray(np.array(values, dtype=float)[codes])

    def optional(self, role: str, parse: Callable[[str], float] = number) -> Values:
        """All NaN unless the column is there and can be read: it may be the user's own, of the same name."""

        def lenient(cell: str) -> float:
            try:
                return parse(cell)
            except ValueError:
                return math.nan

        return self.numbers(role, lenient) if role in self else np.broadcast_to(np.nan, len(self.rows))


def first_spelling() -> Callable[[str], str]:
    """A parser of names that ignores how they were typed."""
    spellings: dict[str, str] = {}
    return lambda cell: spellings.setdefault(name_key(cell), name(cell))


def natural_key(name: str) -> tuple[str, str]:
    """It puts r2 before r10."""
    return DIGITS.sub(lambda digits: digits[0].zfill(20), name), name


def in_natural_order(codes: Codes, names: list[str]) -> tuple[Codes, list[str]]:
    order = sorted(range(len(names)), key=lambda code: natural_key(names[code]))
    return np.argsort(order)[codes], [names[code] for code in order]
