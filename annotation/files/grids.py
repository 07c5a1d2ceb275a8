"""Rows of cells, among which the header must be found."""

from collections.abc import Collection, Iterator, Sequence
from itertools import chain, islice

from annotation.errors import InputError
from annotation.files.building import checked, sharing
from annotation.files.table import Keep, Row, Table, header_key, row_error

HEADER_ROWS = 30  # how far down the header may be
UNWRITTEN = ["approve", "reject"]  # MTurk ends its header with these, and gives them no cells


def find_header(rows: Sequence[Row], known: Collection[str]) -> tuple[tuple[int, int], int]:
    """The best candidate's score and index: most known names, else the first row with several cells."""
    scores = [
        (len({header_key(cell[:300]) for cell in cells} & set(known)), min(2, sum(map(bool, cells))))
        for _, cells in rows
    ]
    return (max(scores), scores.index(max(scores))) if scores else ((0, 0), 0)


def from_grid(name: str, rows: Iterator[Row], known: Collection[str], keep: Keep) -> Table:
    filled: Iterator[Row] = (row for row in rows if any(map(str.strip, row[1])))
    top = list(islice(filled, HEADER_ROWS))
    if not top:
        raise InputError(f"{name} is empty.")
    start = find_header(top, known)[1]
    header_row, header = top[start][0], [cell.strip() for cell in top[start][1]]
    if [column.casefold() for column in header if column][-2:] == UNWRITTEN:
        size, filled = len(header), chain(top[start + 1 :], filled)
        top, filled = top[: start + 1], ((n, [*row, "", ""] if len(row) < size else row) for n, row in filled)
    width = max((index for index, column in enumerate(header) if column), default=0) + 1
    # A column without a name, such as a row index that pandas wrote, is dropped.
    named = [index for index, column in enumerate(header) if column]

    def body() -> Iterator[Row]:
        shared = sharing(keep)
        for number, cells in chain(top[start + 1 :], filled):
            if len(cells) < width or any(map(str.strip, cells[width:])):
                hint = ". Put a cell that holds the separator in double quotes" if len(cells) > width else ""
                raise row_error(name, number, f"{len(cells)} cells, but the header has {width}{hint}")
            if cells[0] != header[0] or list(cells) != header:  # files joined end to end repeat the header
                own = cells if len(cells) == len(named) else [cells[index] for index in named]
                yield number, shared(own)

    return checked(name, [header[index] for index in named], body(), header_row, keep)
