"""The rows of CSV and TSV files."""

import csv
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from annotation.errors import InputError
from annotation.files.building import MAX_CELL
from annotation.files.formulas import unguard
from annotation.files.grids import HEADER_ROWS
from annotation.files.table import Row, row_error
from annotation.files.text import (
    MAX_BYTES,
    lines_of,
)

SEPARATORS = ",;\t|"
AS_PUBLISHED = "conv_id,utterance_idx,context,prompt,speaker_idx,utterance,selfeval,tags"
ESCAPED_COMMA = "_comma_"


def delimited_rows(name: str, lines: Iterable[str], separator: str, spaced: bool = False) -> Iterator[Row]:
    csv.field_size_limit(MAX_BYTES)
    number = 0
    try:
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=spaced, strict=True)
        for number, cells in enumerate(reader, 1):
            yield number, [unguard(cell) if cell[:1] == "'" else cell for cell in cells]
    except csv.Error as error:
        cause = f'a quotation mark opens a cell but does not close it ({error}). Write " in a cell as ""'
        raise row_error(name, number + 1, cause) from None


def empathetic_dialogues_rows(name: str, lines: Iterable[str]) -> Iterator[Row]:
    """That corpus quotes nothing, so a CSV reader loses rows. Its ninth field, of candidates, is dropped."""
    for number, line in enumerate(lines, 1):
        cells = line.rstrip("\n").split(",")
        if len(cells) > 8 and (len(cells) > 9 or "|" not in cells[8]):
            raise row_error(
                name, number, f"a text holds a comma, which this corpus writes as {ESCAPED_COMMA}"
            )
        yield number, [cell.replace(ESCAPED_COMMA, ",") for cell in cells[:8]]


def first_rows(name: str, text: str, separator: str) -> list[Row]:
    rows: list[Row] = []
    with suppress(InputError):  # a wrong separator trips over quotes; the right one reports them later
        rows.extend(islice(delimited_rows(name, lines_of(text[:MAX_CELL]), separator), HEADER_ROWS))
    return rows
