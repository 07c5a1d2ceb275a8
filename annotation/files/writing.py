"""Writes a tidy table as CSV, JSONL, XLSX or Parquet. Text stays text in each."""

import csv
import io
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import orjson

from annotation.bulk import batched
from annotation.errors import InputError
from annotation.files.formulas import guard

PARQUET_ROWS = 20_000
XLSX_MAX_CELL = 32_767
XLSX_MAX_ROWS = 1_048_576


@dataclass(frozen=True)
class Export:
    columns: Sequence[str]
    rows: Iterable[Sequence[Any]]  # text, numbers, None and lists


def _flat(cell: Any) -> Any:
    return orjson.dumps(cell).decode() if type(cell) is list else cell


def _guarded(cell: Any) -> Any:
    return guard(cell) if type(cell) is str else _flat(cell)


def write_csv(export: Export, target: IO[bytes]) -> None:
    stream = io.TextIOWrapper(target, encoding="utf-8", newline="")
    writer = csv.writer(stream)
    writer.writerow(map(guard, export.columns))
    writer.writerows(
        # Most cells are plain, and a call for each would double the time.
        [c if (kind := type(c)) is int or (kind is str and c[:1].isalnum()) else _guarded(c) for c in row]
        for row in export.rows
    )
    stream.detach()


def write_jsonl(export: Export, target: IO[bytes]) -> None:
    for row in export.rows:
        target.write(orjson.dumps(dict(zip(export.columns, row, strict=True))) + b"\n")


def write_xlsx(export: Export, target: IO[bytes]) -> None:
    import xlsxwriter  # slow to import

    as_text = {"strings_to_formulas": False, "strings_to_urls": False}
    with xlsxwriter.Workbook(target, {"constant_memory": True, **as_text}) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        for column, name in enumerate(export.columns):
            sheet.write_string(0, column, name)
        for number, row in enumerate(export.rows, 1):
            if number >= XLSX_MAX_ROWS:
                raise InputError(f"XLSX holds at most {XLSX_MAX_ROWS:,} rows. Export CSV or JSONL instead.")
            for column, cell in enumerate(map(_flat, row)):
                if not isinstance(cell, str):
                    sheet.write(number, column, cell)
                elif len(cell) <= XLSX_MAX_CELL:
                    sheet.write_string(number, column, cell)  # `write` would make {=...} a formula
                else:
                    raise InputError(
                        f"Row {number + 1}, {export.columns[column]}: {len(cell):,} characters, but an XLSX "
                        f"cell holds {XLSX_MAX_CELL:,}. Export CSV or JSONL instead."
                    )


def write_parquet(export: Export, target: IO[bytes]) -> None:
    """A column's type is known only after its last row, so batches wait on disk until then."""
    import pyarrow as pa  # slow to import
    import pyarrow.parquet as pq

    schemas = [pa.schema((name, pa.null()) for name in export.columns)]
    with tempfile.TemporaryDirectory() as folder:
        for batch in batched(export.rows, PARQUET_ROWS):
            table = pa.table([list(column) for column in zip(*batch, strict=True)], list(export.columns))
            pq.write_table(table, Path(folder, str(len(schemas))))
            schemas.append(table.schema)
        with pq.ParquetWriter(
            target, schema := pa.unify_schemas(schemas, promote_options="permissive")
        ) as writer:
            for number in range(1, len(schemas)):
                writer.write_table(pq.ParquetFile(Path(folder, str(number))).read().cast(schema))


WRITERS: dict[str, Callable[[Export, IO[bytes]], None]] = {
    "csv": write_csv,
    "jsonl": write_jsonl,
    "xlsx": write_xlsx,
    "parquet": write_parquet,
}


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only once it is complete."""
    try:
        if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
            with path.open("wb") as stream:
                yield stream
            return
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder) / "draft"
            with draft.open("wb") as stream:
                yield stream
            draft.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
