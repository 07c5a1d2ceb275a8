"""Brings the database up to date, so that no command needs a `migrate` first."""

import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from django.conf import settings
from django.core.management import call_command
from django.core.management.commands import migrate
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from annotation.errors import InputError, listed

ADVISORY_LOCK = 0x656D70617468  # any number that no other program on the database uses


def ensure_schema(keep_copy: bool = True) -> None:
    with _one_at_a_time():
        executor = MigrationExecutor(connection)
        if not is_behind(executor):
            return
        if keep_copy and connection.vendor == "sqlite" and (applied := executor.loader.applied_migrations):
            print(
                f"Upgrading the database. A copy of it as it was is in {_copy(len(applied))}.",
                file=sys.stderr,
            )
        call_command(migrate.Command(), verbosity=0, interactive=False, skip_checks=True)


def is_behind(executor: MigrationExecutor) -> bool:
    """A database that is ahead is refused: this code would write rows that lack what it does not know."""
    graph = executor.loader.graph
    if unknown := sorted(node for node in executor.loader.applied_migrations if node not in graph.nodes):
        raise InputError(
            f"This database is from a newer release, with the migrations {listed(map('.'.join, unknown))}. "
            "Nothing was changed. Upgrade Empathy Site, or restore a backup from before that release."
        )
    return bool(executor.migration_plan(graph.leaf_nodes()))


@contextmanager
def _one_at_a_time() -> Iterator[None]:
    """Two commands may meet an old database at the same moment, on PostgreSQL from two machines."""
    if connection.vendor == "sqlite":
        from filelock import FileLock

        with FileLock(settings.EMPATHY_HOME / "migrate.lock"):
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [ADVISORY_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [ADVISORY_LOCK])


def _copy(applied: int) -> Path:
    """Named by its schema, so that an upgrade that failed halfway does not replace the copy from before."""
    path = Path(
        settings.EMPATHY_HOME, "before-upgrade", f"{timezone.now():%Y-%m-%d}-schema-{applied}.sqlite3"
    )
    draft = path.with_suffix(".partial")
    try:
        path.parent.mkdir(exist_ok=True)
        draft.unlink(missing_ok=True)
        with closing(sqlite3.connect(draft)) as target:
            connection.connection.backup(target)
        return draft.replace(path)
    except (OSError, sqlite3.Error) as error:
        if draft.is_file():
            draft.unlink()
        raise InputError(
            f"The database was not upgraded, since it could not be copied to {path.parent} first: {error}."
        ) from None
