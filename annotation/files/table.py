"""What every kind of file is read into: named columns of text."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from annotation.errors import InputError, listed, quoted

Row = tuple[int, Sequence[str]]  # the number is the one that a spreadsheet or an editor shows
Keep = Callable[[Iterable[Row]], Sequence[Row]]
Aliases = Mapping[str, Sequence[str]]  # role: the column names that mean it, best first

LISTED_PROBLEMS, LISTED_COLUMNS = 5, 40


class RowsError(InputError):
    problems: list[tuple[int, str]]  # row, cause


class JsonCell(str):
    """A JSON list or object. As text it is its JSON."""


def header_key(name: str) -> str:
    """`Item ID`, `item-id` and `item_id` are one name."""
    return re.sub(r"[\s_.\-]+", "", name).casefold()


def vocabulary(aliases: Aliases, more: Iterable[str] = ()) -> set[str]:
    return {header_key(name) for names in (*aliases.values(), more) for name in names}


def row_error(file: str, row: int, cause: str) -> InputError:
    return InputError(f"{file}, row {row}: {cause}.")


@dataclass(frozen=True)
class Table:
    name: str
    columns: list[str]
    rows: Sequence[Row]
    header_row: int = 1
    by_line: bool = False  # its ids are only line numbers, so rows go with a dataset's items in order

    def error(self, row: int, cause: str) -> InputError:
        return row_error(self.name, row, cause)

    def place(self, row: int) -> str:
        return f"row {row}"

    def refusal(self, problems: Iterable[tuple[int, str]]) -> InputError:
        """One error that lists the first of these rows, with their causes."""
        first = list(dict.fromkeys(islice(problems, LISTED_PROBLEMS + 1)))
        lines = [str(self.error(*problem)) for problem in first[:LISTED_PROBLEMS]]
        error = RowsError("\n".join(lines + ["There are more."] * (len(first) > LISTED_PROBLEMS)))
        error.problems = first
        return error

    def read_columns(self, *readers: Callable[[], Any]) -> list[Any]:
        """Each reader's result. Raises one error, which lists the first rows that any of them refuses."""
        results, problems = [], []
        for read in readers:
            try:
                results.append(read())
            except RowsError as error:
                problems += error.problems
        if problems:
            raise self.refusal(sorted(problems))
        return results

    def read_rows(self, read: Callable[[int, Sequence[str]], None]) -> None:
        """Raises one error, which lists the first rows on which `read` raised ValueError."""
        problems = []
        for number, cells in self.rows:
            try:
                read(number, cells)
            except ValueError as error:
                problems.append((number, str(error)))
                if len(problems) > LISTED_PROBLEMS:
                    break
        if problems:
            raise self.refusal(problems)

    def require(self, roles: Mapping[int, str], *needed: str) -> None:
        for role in needed:
            if role not in roles.values():
                raise self.missing(role)

    def missing(self, role: str) -> InputError:
        return self.error(
            self.header_row, f"no column for {role}. The columns are {listed(self.columns, LISTED_COLUMNS)}"
        )

    def has(self, name: str) -> bool:
        return header_key(name) in map(header_key, self.columns)

    def column(self, name: str) -> int:
        for matches in (lambda column: column == name, lambda column: header_key(column) == header_key(name)):
            for index, column in enumerate(self.columns):
                if matches(column):
                    return index
        raise self.missing(quoted(name))

    def roles(self, aliases: Aliases, chosen: Mapping[str, str]) -> dict[int, str]:
        """The role of each column that has one. `chosen` (column: role) overrides the usual names."""
        roles = {self.column(name): role for name, role in chosen.items()}
        keys = [header_key(column) for column in self.columns]
        for role, names in aliases.items():
            found = [index for index, given in roles.items() if given == role]
            for name in map(header_key, names):
                found = found or [i for i, key in enumerate(keys) if key == name and i not in roles]
            if len(found) > 1:
                rivals = listed(self.columns[index] for index in found)
                raise self.error(self.header_row, f"more than one column is {role}: {rivals}")
            roles.update(dict.fromkeys(found, role))
        return roles
