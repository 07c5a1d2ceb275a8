"""The one reader behind every upload and command: CSV, TSV, JSONL, JSON, XLSX and Parquet."""

import csv
import io
import lzma
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import orjson

from annotation.errors import InputError, quoted
from annotation.files.formulas import unguard
from annotation.files.spool import Spool
from annotation.files.table import JsonCell, Row, Table, header_key, row_error
from annotation.files.text import (
    MAX_BYTES,
    PIECE,
    check_size,
    decode,
    lines_of,
    read_bytes,
    read_pieces,
    with_lf,
)

MAX_CELL = 1_000_000
MAX_COLUMNS = 2_000
MAX_GRID = 50_000_000  # a sheet's rows times its columns
MAX_DEPTH = 32  # of lists and objects within one value
TOO_DEEP = f"a value is nested more than {MAX_DEPTH} levels deep, which is the limit"
HEADER_ROWS = 30  # how far down the header may be
PARQUET_BATCH = 500
SEPARATORS = ",;\t|"
AS_PUBLISHED = "conv_id,utterance_idx,context,prompt,speaker_idx,utterance,selfeval,tags"
ESCAPED_COMMA = "_comma_"
UNWRITTEN = ["approve", "reject"]  # MTurk ends its header with these, and gives them no cells
WIDE_COLUMN, FAR_ROW = re.compile(rb' r="([A-Z]{2,9})'), re.compile(rb' r="[A-Z]+(\d{4,12})')
ZIP_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, RuntimeError, EOFError, ValueError, OSError)
BINARY = (".xlsx", ".parquet")
SHARED_CELLS = 50_000


def read_table(path: Path, known: Collection[str], name: str = "", spooled: bool = False) -> Table:
    """Read a file whose header is the row with the most `known` names (as `header_key` spells them).

    A `spooled` table keeps most of its rows on disk, and is slow to read out of order.
    """
    name = name or path.name
    if name.lower().endswith(BINARY):
        return as_table(name, read_bytes(path, name), known, spooled=spooled)
    return as_table(name, next(pieces := read_pieces(path, name), ""), known, pieces, spooled)


def content_of(name: str, data: bytes) -> str | bytes:
    """Text, unless the name says that it is a binary format."""
    return data if name.lower().endswith(BINARY) else decode(data)


def is_json(name: str, text: str) -> bool:
    return Path(name).suffix.lower() in (".jsonl", ".ndjson", ".json") or text[:100].lstrip().startswith('{"')


def as_table(
    name: str, text: str | bytes, known: Collection[str], more: Iterable[str] = (), spooled: bool = False
) -> Table:
    """`more` has the further pieces of a text."""
    if isinstance(text, bytes):
        if name.lower().endswith(".xlsx"):
            return _from_grid(name, _sheet_rows(name, text), known, spooled)
        return from_records(name, _parquet_records(name, text), spooled)
    if is_json(name, text):
        return from_records(name, json_records(name, text, more), spooled)
    if "\0" in text[:100]:
        raise InputError(
            f"{name} is not text in UTF-8 or UTF-16. Save it as CSV, TSV, JSONL, XLSX or Parquet."
        )
    if text.startswith(AS_PUBLISHED) and ESCAPED_COMMA in text:
        return _from_grid(name, _empathetic_dialogues_rows(name, _lines(text, more)), known, spooled)
    separator = max(SEPARATORS, key=lambda s: _find_header(_first_rows(name, text, s), known)[0])
    top = _first_rows(name, text, separator)
    # Under a header typed as "id, text", a space after the separator is not part of the cell.
    spaced = bool(top) and any(cell.startswith(" ") for cell in top[_find_header(top, known)[1]][1][1:])
    return _from_grid(name, _delimited_rows(name, _lines(text, more), separator, spaced), known, spooled)


def _lines(text: str, more: Iterable[str]) -> Iterator[str]:
    return chain.from_iterable(map(lines_of, chain([text], more)))


def _delimited_rows(name: str, lines: Iterable[str], separator: str, spaced: bool = False) -> Iterator[Row]:
    csv.field_size_limit(MAX_BYTES)
    number = 0
    try:
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=spaced, strict=True)
        for number, cells in enumerate(reader, 1):
            yield number, [unguard(cell) if cell[:1] == "'" else cell for cell in cells]
    except csv.Error as error:
        cause = f'a quotation mark opens a cell but does not close it ({error}). Write " in a cell as ""'
        raise row_error(name, number + 1, cause) from None


def _empathetic_dialogues_rows(name: str, lines: Iterable[str]) -> Iterator[Row]:
    """That corpus quotes nothing, so a CSV reader loses rows. Its ninth field, of candidates, is dropped."""
    for number, line in enumerate(lines, 1):
        cells = line.rstrip("\n").split(",")
        if len(cells) > 8 and (len(cells) > 9 or "|" not in cells[8]):
            raise row_error(
                name, number, f"a text holds a comma, which this corpus writes as {ESCAPED_COMMA}"
            )
        yield number, [cell.replace(ESCAPED_COMMA, ",") for cell in cells[:8]]


def _first_rows(name: str, text: str, separator: str) -> list[Row]:
    rows: list[Row] = []
    with suppress(InputError):  # a wrong separator trips over quotes; the right one reports them later
        rows.extend(islice(_delimited_rows(name, lines_of(text[:MAX_CELL]), separator), HEADER_ROWS))
    return rows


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


def _sheet_rows(name: str, data: bytes) -> Iterator[Row]:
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
    return ((number, [_as_text(cell) for cell in cells]) for number, cells in filled)


def _parquet_records(name: str, data: bytes) -> Iterator[tuple[int, Any]]:
    import pyarrow as pa  # slow to import
    import pyarrow.parquet as pq

    try:
        source, number, size = pq.ParquetFile(pa.BufferReader(data)), 0, 0
        described = source.metadata
        check_size(name, sum(described.row_group(n).total_byte_size for n in range(described.num_row_groups)))
        columns = [column for column in source.schema_arrow.names if not column.startswith("__index_level_")]
        for batch in source.iter_batches(PARQUET_BATCH, columns=columns):
            check_size(name, size := size + batch.nbytes)  # a repeated value is stored once
            yield from enumerate(batch.to_pylist(), number + 1)
            number += batch.num_rows
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(f"{name} is not a readable Parquet file: {error}") from None


def json_value(cell: str) -> Any:
    """Raises ValueError unless it is JSON within the limit on nesting."""
    try:
        value = orjson.loads(str(cell))
    except orjson.JSONDecodeError as error:
        raise ValueError(TOO_DEEP if _too_deep(error) else f"not valid JSON ({error.msg})") from None
    if isinstance(value, list | dict):
        check_depth(value)
    return value


def _too_deep(error: orjson.JSONDecodeError) -> bool:
    return "depth" in error.msg or "recursion" in error.msg


def check_depth(value: Any) -> None:
    level = [value]
    for _ in range(MAX_DEPTH):
        inner = (one.values() if isinstance(one, dict) else one for one in level)
        if not (level := [one for one in chain.from_iterable(inner) if isinstance(one, list | dict)]):
            return
    raise ValueError(TOO_DEEP)


def _as_text(value: Any) -> str:
    if isinstance(value, str):
        return with_lf(value)
    if value is None or value != value:  # or NaN
        return ""
    if isinstance(value, bytes):
        return with_lf(decode(value))
    if isinstance(value, list | dict):
        check_depth(value)
        return JsonCell(orjson.dumps(value, default=str).decode())
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value).lower() if isinstance(value, bool) else str(value)


def _find_header(rows: Sequence[Row], known: Collection[str]) -> tuple[tuple[int, int], int]:
    """The best candidate's score and index: most known names, else the first row with several cells."""
    scores = [
        (len({header_key(cell[:300]) for cell in cells} & set(known)), min(2, sum(map(bool, cells))))
        for _, cells in rows
    ]
    return (max(scores), scores.index(max(scores))) if scores else ((0, 0), 0)


def _from_grid(name: str, rows: Iterator[Row], known: Collection[str], spooled: bool) -> Table:
    filled: Iterator[Row] = (row for row in rows if any(map(str.strip, row[1])))
    top = list(islice(filled, HEADER_ROWS))
    if not top:
        raise InputError(f"{name} is empty.")
    start = _find_header(top, known)[1]
    header_row, header = top[start][0], [cell.strip() for cell in top[start][1]]
    if [column.casefold() for column in header if column][-2:] == UNWRITTEN:
        size, filled = len(header), chain(top[start + 1 :], filled)
        top, filled = top[: start + 1], ((n, [*row, "", ""] if len(row) < size else row) for n, row in filled)
    width = max((index for index, column in enumerate(header) if column), default=0) + 1
    # A column without a name, such as a row index that pandas wrote, is dropped.
    named = [index for index, column in enumerate(header) if column]

    def body() -> Iterator[Row]:
        shared = _sharing(spooled)
        for number, cells in chain(top[start + 1 :], filled):
            if len(cells) < width or any(map(str.strip, cells[width:])):
                hint = ". Put a cell that holds the separator in double quotes" if len(cells) > width else ""
                raise row_error(name, number, f"{len(cells)} cells, but the header has {width}{hint}")
            if cells[0] != header[0] or list(cells) != header:  # files joined end to end repeat the header
                own = cells if len(cells) == len(named) else [cells[index] for index in named]
                yield number, shared(own)

    return checked(name, [header[index] for index in named], body(), header_row, spooled)


def _keyed(document: dict[str, Any]) -> Iterable[Any]:
    """The records of an object that holds texts or objects by id, or one list. Else it is one itself."""
    kinds = set(map(type, document.values()))
    if kinds == {list} and len(document) == 1:
        return list(*document.values())
    if kinds not in ({str}, {dict}) or {"id", "itemid"} & set(map(header_key, document)):
        return [document]
    return ({"item_id": key} | (one if kinds == {dict} else {"post": one}) for key, one in document.items())


def _sharing(spooled: bool) -> Callable[[Sequence[str]], tuple[str, ...]]:
    """Makes equal cells one string. If spooled, only those near each other, or all would stay in memory."""
    seen: dict[str, str] = {}

    def shared(cells: Sequence[str]) -> tuple[str, ...]:
        if spooled and len(seen) > SHARED_CELLS:
            seen.clear()
        return tuple(map(seen.setdefault, cells, cells))

    return shared


def json_records(name: str, text: str, more: Iterable[str] = ()) -> Iterator[tuple[int, Any]]:
    line = 0
    try:
        if re.match(r"\s*\[", text):
            yield from enumerate(orjson.loads("".join([text, *more])), 1)
            return
        if re.match(r"\s*\{[ \t]*[\r\n]", text):  # one object, laid out over many lines
            yield from enumerate(_keyed(orjson.loads(text)), 1)
            return
        for line, source in enumerate(_lines(text, more)):
            if source.strip():
                yield line + 1, orjson.loads(source.rstrip())
    except orjson.JSONDecodeError as error:
        cause = f"not valid JSON ({error.msg}). Each line must be one whole object"
        cause = TOO_DEEP if _too_deep(error) else cause
        raise row_error(name, line + error.lineno, cause) from None


def from_records(name: str, records: Iterable[tuple[int, Any]], spooled: bool = False) -> Table:
    columns: dict[str, None] = {}
    rows, shared = Spool[Row]() if spooled else list[Row](), _sharing(spooled)
    for number, record in records:
        if not isinstance(record, dict):
            raise row_error(name, number, 'expected an object, such as {"item_id": "1", "context": "…"}')
        try:
            cells = {key.strip(): _as_text(value) for key, value in record.items() if key.strip()}
        except (ValueError, orjson.JSONEncodeError) as error:
            raise row_error(name, number, str(error)) from None
        columns.update(dict.fromkeys(cells))
        if len(columns) > MAX_COLUMNS:
            break
        if any(cells.values()):
            own = [cells.get(column, "") for column in columns]
            # A text that reads like a JSON cell is equal to it, and must not take its place.
            rows.append((number, tuple(own) if JsonCell in map(type, own) else shared(own)))
    width = len(columns)
    body = (
        row if len(row[1]) == width else (row[0], (*row[1], *[""] * (width - len(row[1])))) for row in rows
    )
    return checked(name, list(columns), body, 1, spooled)


def checked(
    name: str, columns: list[str], rows: Iterable[Row], header_row: int, spooled: bool = False
) -> Table:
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

    if not (kept := (Spool if spooled else list)(map(storable, rows))):
        raise InputError(f"{name} has no rows of data.")
    return Table(name, columns, kept, header_row)
