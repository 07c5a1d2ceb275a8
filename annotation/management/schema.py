"""Brings the database up to date, so that no command needs a `migrate` first."""

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor


def ensure_schema() -> None:
    from filelock import FileLock

    # Two commands may meet a new database at the same moment.
    with FileLock(settings.EMPATHY_HOME / "migrate.lock"):
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
