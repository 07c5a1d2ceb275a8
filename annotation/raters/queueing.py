"""On SQLite, raters' requests take turns on one connection.

Its waiting writers would sleep and poll, up to 100 ms at a time, and threads that trade the interpreter lock
at every statement waste CPU. A connection also drops its cached pages whenever another one has written.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.base.base import BaseDatabaseWrapper

_one_at_a_time = threading.Lock()


@cache
def _shared_connection() -> BaseDatabaseWrapper:
    (shared := connections.create_connection(DEFAULT_DB_ALIAS)).inc_thread_sharing()
    return shared


@contextmanager
def in_turn() -> Iterator[None]:
    """A caller within a transaction keeps its own connection, which alone sees what it wrote."""
    own = connections[DEFAULT_DB_ALIAS]
    if own.vendor != "sqlite" or own.in_atomic_block:
        yield
        return
    with _one_at_a_time:
        connections[DEFAULT_DB_ALIAS] = shared = _shared_connection()
        try:
            yield
        finally:
            connections[DEFAULT_DB_ALIAS] = own
            shared.close_if_unusable_or_obsolete()
