"""The rows of a workbook's first sheet."""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import IO

from annotation.errors import InputError
from annotation.files.archives import ZIP_DAMAGE
from annotation.files.cells import as_text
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


def sheet_rows(name: str, data: bytes) -> Iterator[Row]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        check_size(name, sum(part.file_size for part in archive.infolist()))
        for part in archive.namelist():
            if "worksheets/" in part:
                _check_extent(name, archive.open(part))
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        rows = book.get_sheet_by_index(0, load_merged_cells=False).to_python(skip_empty_area=False)
    except (*ZIP_DAMAGE, CalamineError) as error:
        raise InputError(f"{name} is not a readable XLSX workbook: {error}.") from None
    filled = ((number, cells) for number, cells in enumerate(rows, 1) if cells.count("") < len(cells))
    return ((number, [as_text(cell) for cell in cells]) for number, cells in filled)
