"""The rows of a workbook's first sheet."""

import io
import re
import zipfile
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

from annotation.errors import InputError, listed
from annotation.files.archives import ZIP_DAMAGE
from annotation.files.cells import as_text
from annotation.files.grids import HEADER_ROWS
from annotation.files.table import Row
from annotation.files.text import (
    PIECE,
    check_size,
)

MAX_GRID = 50_000_000  # a sheet's rows times its columns
WIDE_COLUMN, FAR_ROW = re.compile(rb' r="([A-Z]{2,9})'), re.compile(rb' r="[A-Z]+(\d{4,12})')


def _check_extent(name: str, sheet: IO[bytes]) -> None:
    """A sheet is read as a full grid, so one stray cell in a far corner could take all memory."""
    letters, height, piece = {b"Z"}, 0, b""
    while more := sheet.read(PIECE):
        piece = piece[-30:] + more
        letters.update(WIDE_COLUMN.findall(piece))
        height = max([height, *map(int, set(FAR_ROW.findall(piece)))])
    last = max(letters, key=lambda column: (len(column), column))
    width = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(last)))
    if width * height > MAX_GRID:
        raise InputError(
            f"{name} has cells as far as column {last.decode()} and row {height:,}; the limit is "
            f"{MAX_GRID:,} cells, empty ones included. Delete the stray cells, or save it as CSV."
        )


def _header(sheet: Any) -> list[Any]:
    """The first row with several cells."""
    filled = ([cell for cell in row if cell != ""] for row in islice(sheet.iter_rows(), HEADER_ROWS))
    return next((cells for cells in filled if len(cells) > 1), [])


def sheet_rows(name: str, data: bytes) -> Iterator[Row]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        check_size(name, sum(part.file_size for part in archive.infolist()))
        for part in archive.namelist():
            if "worksheets/" in part:
                _check_extent(name, archive.open(part))
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        first = book.get_sheet_by_index(0, load_merged_cells=False)
        others = (book.get_sheet_by_name(one, load_merged_cells=False) for one in book.sheet_names[1:])
        if alike := [one.name for one in others if (own := _header(one)) and own == _header(first)]:
            raise InputError(
                f"{name}: only the first sheet is read, but {listed(alike)} has the same columns. Put all "
                "rows on one sheet, or save each sheet as a file."
            )
        for number, cells in enumerate(first.iter_rows(), 1):
            if cells.count("") < len(cells):
                yield number, [as_text(cell) for cell in cells]
    except (*ZIP_DAMAGE, CalamineError) as error:
        raise InputError(f"{name} is not a readable XLSX workbook: {error}.") from None
