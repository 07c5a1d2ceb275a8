"""Inserting many rows without building a model instance for each."""

from collections.abc import Iterable, Sequence
from typing import Any

import orjson
from django.db import connection, models


def as_json(value: Any) -> str:
    return orjson.dumps(value).decode()


def insert_rows(model: type[models.Model], columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Values must be ready for the database: pass a JSON column through `as_json`."""
    quote = connection.ops.quote_name
    names, marks = ", ".join(map(quote, columns)), ", ".join(["%s"] * len(columns))
    with connection.cursor() as cursor:
        cursor.executemany(f"INSERT INTO {quote(model._meta.db_table)} ({names}) VALUES ({marks})", rows)  # type: ignore[arg-type]
