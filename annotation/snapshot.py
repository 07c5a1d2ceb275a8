"""Several reads that must agree with each other."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from django.db import connection

_open = ContextVar("snapshot", default=False)


@contextmanager
def snapshot() -> Iterator[None]:
    """One consistent view that blocks no writer. `atomic` would take SQLite's write lock."""
    if connection.in_atomic_block or _open.get():
        yield
        return
    with connection.cursor() as cursor:
        cursor.execute("BEGIN" if connection.vendor == "sqlite" else "BEGIN ISOLATION LEVEL REPEATABLE READ")
        token = _open.set(True)
        try:
            yield
        finally:
            _open.reset(token)
            cursor.execute("ROLLBACK")
