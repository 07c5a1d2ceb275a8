"""Objects from JSON, JSONL and Parquet, whose keys are the columns."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import orjson

from annotation.errors import InputError
from annotation.files.building import MAX_COLUMNS, checked, sharing
from annotation.files.cells import TOO_DEEP, as_text, too_deep
from annotation.files.json_lists import OPENING, list_values
from annotation.files.spool import Spool
from annotation.files.table import JsonCell, Keep, Row, Table, header_key, row_error
from annotation.files.text import (
    check_size,
    lines_in,
)

PARQUET_BATCH = 500


def parquet_records(name: str, data: bytes) -> Iterator[tuple[int, Any]]:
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


def _keyed(document: dict[str, Any]) -> Iterable[Any]:
    """The records of an object that holds texts or objects by id, or one list. Else it is one itself."""
    kinds = set(map(type, document.values()))
    if kinds == {list} and len(document) == 1:
        return list(*document.values())
    if kinds not in ({str}, {dict}) or {"id", "itemid"} & set(map(header_key, document)):
        return [document]
    return ({"item_id": key} | (one if kinds == {dict} else {"post": one}) for key, one in document.items())


def json_records(name: str, text: str, more: Iterable[str] = ()) -> Iterator[tuple[int, Any]]:
    line = 0
    try:
        if OPENING.match(text):
            yield from list_values(name, text, more)
            return
        if re.match(r"\s*\{[ \t]*[\r\n]", text):  # one object, laid out over many lines
            yield from enumerate(_keyed(orjson.loads("".join([text, *more]))), 1)
            return
        for line, source in enumerate(lines_in(text, more)):
            if source.strip():
                yield line + 1, orjson.loads(source.rstrip())
    except orjson.JSONDecodeError as error:
        cause = f"not valid JSON ({error.msg}). Each line must be one whole object"
        cause = TOO_DEEP if too_deep(error) else cause
        raise row_error(name, line + error.lineno, cause) from None


def from_records(name: str, records: Iterable[tuple[int, Any]], keep: Keep = list) -> Table:
    columns: dict[str, None] = {}
    rows, shared = list[Row]() if keep is list else Spool[Row](), sharing(keep)
    for number, record in records:
        if not isinstance(record, dict):
            raise row_error(name, number, 'expected an object, such as {"item_id": "1", "context": "…"}')
        try:
            cells = {key.strip(): as_text(value) for key, value in record.items() if key.strip()}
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
    return checked(name, list(columns), body, 1, keep)
