"""Reading and inserting many rows."""

import gc
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

import orjson
from django.db import connection, models
from django.db.models.functions import Cast

AT_ONCE = 2000  # values in one query


def in_parts[Thing](things: Sequence[Thing], size: int = AT_ONCE) -> Iterator[Sequence[Thing]]:
    return (things[start : start + size] for start in range(0, len(things), size))


def batched[Thing](things: Iterable[Thing], size: int = AT_ONCE) -> Iterator[list[Thing]]:
    rest = iter(things)
    while batch := list(islice(rest, size)):
        yield batch


def as_json(value: Any) -> str:
    return orjson.dumps(value).decode()


def json_text(path: str) -> Cast:
    """A JSON column as text. For many rows, `orjson.loads` on that is several times as fast as the ORM."""
    return Cast(path, models.TextField())


def collect_seldom() -> None:
    """For a process that builds millions of rows, which Python's collector would go over again and again."""
    gc.set_threshold(100_000)


def insert_rows(model: type[models.Model], columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Values must be ready for the database: pass a JSON column through `as_json`."""
    quote = connection.ops.quote_name
    names, marks = ", ".join(map(quote, columns)), ", ".join(["%s"] * len(columns))
    table = quote(model._meta.db_table)
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":  # many times as fast there
            rows = list(rows)  # nothing can be asked of the connection while it copies
            with connection.wrap_database_errors, cursor.copy(f"COPY {table} ({names}) FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        else:
            for part in batched(rows, AT_ONCE // len(columns)):  # SQLite's cost is by the statement
                values = ", ".join([f"({marks})"] * len(part))
                cursor.execute(f"INSERT INTO {table} ({names}) VALUES {values}", [*chain.from_iterable(part)])
