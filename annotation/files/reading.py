"""The one reader behind every upload and command: CSV, TSV, JSONL, JSON, XLSX and Parquet."""

from collections.abc import Collection, Iterable
from pathlib import Path

from annotation.errors import InputError
from annotation.files.delimited import (
    AS_PUBLISHED,
    ESCAPED_COMMA,
    SEPARATORS,
    delimited_rows,
    empathetic_dialogues_rows,
    first_rows,
)
from annotation.files.grids import find_header, from_grid
from annotation.files.records import from_records, json_records, parquet_records
from annotation.files.table import Keep, Table
from annotation.files.text import (
    decode,
    lines_in,
    read_bytes,
    read_pieces,
)
from annotation.files.workbooks import sheet_rows

BINARY = (".xlsx", ".parquet")


def read_table(path: Path, known: Collection[str], name: str = "", keep: Keep = list) -> Table:
    """Read a file whose header is the row with the most `known` names (as `header_key` spells them).

    `keep` holds its rows: a `Spool` on disk, to be read in order, or `Coded` in little memory.
    """
    name = name or path.name
    if name.lower().endswith(BINARY):
        return as_table(name, read_bytes(path, name), known, keep=keep)
    return as_table(name, next(pieces := read_pieces(path, name), ""), known, pieces, keep)


def content_of(name: str, data: bytes) -> str | bytes:
    """Text, unless the name says that it is a binary format."""
    return data if name.lower().endswith(BINARY) else decode(data)


def is_json(name: str, text: str) -> bool:
    return Path(name).suffix.lower() in (".jsonl", ".ndjson", ".json") or text[:100].lstrip().startswith('{"')


def as_table(
    name: str, text: str | bytes, known: Collection[str], more: Iterable[str] = (), keep: Keep = list
) -> Table:
    """`more` has the further pieces of a text."""
    if isinstance(text, bytes):
        if name.lower().endswith(".xlsx"):
            return from_grid(name, sheet_rows(name, text), known, keep)
        return from_records(name, parquet_records(name, text), keep)
    if name.lower().endswith((".xls", ".ods", ".numbers")):
        raise InputError(
            f"{name} is in a spreadsheet format that cannot be read here. Save it as XLSX or CSV."
        )
    if is_json(name, text):
        return from_records(name, json_records(name, text, more), keep)
    if "\0" in text[:100]:
        raise InputError(
            f"{name} is not text in UTF-8 or UTF-16. Save it as CSV, TSV, JSONL, XLSX or Parquet."
        )
    if text.startswith(AS_PUBLISHED) and ESCAPED_COMMA in text:
        return from_grid(name, empathetic_dialogues_rows(name, lines_in(text, more)), known, keep)
    separator = max(SEPARATORS, key=lambda s: find_header(first_rows(name, text, s), known)[0])
    top = first_rows(name, text, separator)
    # Under a header typed as "id, text", a space after the separator is not part of the cell.
    spaced = bool(top) and any(cell.startswith(" ") for cell in top[find_header(top, known)[1]][1][1:])
    return from_grid(name, delimited_rows(name, lines_in(text, more), separator, spaced), known, keep)
