"""Reading and inserting many rows."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

import orjson
from django.db import connection, models

Thing = TypeVar("Thing")

AT_ONCE = 2000  # values in one query


def in_parts(things: Sequence[Thing], size: int = AT_ONCE) -> Iterator[Sequence[Thing]]:
    return (things[start : start + size] for start in range(0, len(things), size))


def as_json(value: Any) -> str:
    return orjson.dumps(value).decode()


def insert_rows(model: type[models.Model], columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Values must be ready for the database: pass a JSON column through `as_json`."""
    quote = connection.ops.quote_name
    names, marks = ", ".join(map(quote, columns)), ", ".join(["%s"] * len(columns))
    with connection.cursor() as cursor:
        cursor.executemany(f"INSERT INTO {quote(model._meta.db_table)} ({names}) VALUES ({marks})", rows)  # type: ignore[arg-type]
