"""A checked file of judgments, ready to be stored."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple

import numpy as np

from annotation.names import clean_name
from evaluation.analysis import cells
from evaluation.analysis.cells import Columns
from evaluation.stats.basics import Values

MAX_COUNT = 10**9


class Screen(NamedTuple):
    """One unit: an item, and the systems or the reply that were judged with it."""

    item: int  # an index into the draft's keys
    shown: tuple[str, ...] = ()
    detail: dict[str, Any] | None = None
    round: int = 1


class Answer(NamedTuple):
    screen: int
    rater: int
    row: int  # the index of its first in the table
    body: str  # as JSON


@dataclass
class Draft:
    keys: list[str]
    screens: list[Screen]
    answers: Callable[[], Iterator[Answer]]
    seats: Sequence[int]  # for each screen, its number of answers
    contexts: dict[int, str] = field(default_factory=dict)  # by item
    texts: dict[tuple[int, str], str] = field(default_factory=dict)  # by item, and system or reply id


def plain(value: float) -> float | None:
    """As it was typed: 4, not 4.0."""
    return None if math.isnan(value) else int(value) if value.is_integer() else value


def differ(first: str, second: str) -> bool:
    """In more than white space."""
    return first != second and first.split() != second.split()


def counts(columns: Columns, role: str) -> Values:
    """A column such as `revision`: 1 wherever it does not hold a whole number from 1."""
    if role not in columns:
        return np.broadcast_to(1.0, len(columns.rows))
    given = columns.optional(role)
    return np.where((given >= 1) & (given < MAX_COUNT), np.floor(given), 1)


def moment(cell: str) -> datetime | None:
    try:
        given = datetime.fromisoformat(cell)
        return given.astimezone(UTC) if given.tzinfo else given.replace(tzinfo=UTC)
    except ValueError, OverflowError:
        return None


def check_names(columns: Columns, roles: Sequence[str], clean: Callable[[str], str] = clean_name) -> None:
    def checked(cell: str) -> None:
        try:
            if cell:
                clean(cell)
        except ValueError as error:
            raise ValueError(f"cannot be stored: {error}") from None

    for role in (role for role in roles if role in columns):
        columns.parse([role], checked)


def flags(columns: Columns, role: str) -> Values:
    return columns.optional(role, cells.flag)
