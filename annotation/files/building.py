"""Makes a table of rows, within the limits on its size."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from annotation.errors import InputError, quoted
from annotation.files.table import Keep, Row, Table, row_error

MAX_CELL = 1_000_000
MAX_COLUMNS = 2_000
SHARED_CELLS = 50_000


def sharing(keep: Keep) -> Callable[[Sequence[str]], tuple[str, ...]]:
    """Makes equal cells one string. Unless a list keeps them all anyway, only those near each other."""
    seen: dict[str, str] = {}

    def shared(cells: Sequence[str]) -> tuple[str, ...]:
        if keep is not list and len(seen) > SHARED_CELLS:
            seen.clear()
        return tuple(map(seen.setdefault, cells, cells, strict=True))

    return shared


def checked(name: str, columns: list[str], rows: Iterable[Row], header_row: int, keep: Keep = list) -> Table:
    if len(columns) > MAX_COLUMNS:
        raise row_error(name, header_row, f"{len(columns):,} columns; the limit is {MAX_COLUMNS:,}")
    if repeated := [column for column, count in Counter(columns).items() if count > 1]:
        raise row_error(name, header_row, f"more than one column is called {quoted(repeated[0])}")

    def storable(row: Row) -> Row:
        number, cells = row
        if "\0" in (whole := "".join(cells)):
            raise row_error(name, number, "it holds a NUL character, which cannot be stored")
        if len(whole) > MAX_CELL and (longest := max(map(len, cells))) > MAX_CELL:
            raise row_error(name, number, f"a cell has {longest:,} characters; the limit is {MAX_CELL:,}")
        return row

    if not (kept := keep(map(storable, rows))):
        raise InputError(f"{name} has no rows of data.")
    return Table(name, columns, kept, header_row)
