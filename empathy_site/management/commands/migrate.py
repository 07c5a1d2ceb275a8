from typing import Any

from django.core.management.base import CommandError
from django.core.management.commands import migrate

from annotation.errors import InputError
from annotation.management.schema import ensure_schema


class Command(migrate.Command):
    help = "Bring the database up to date, as every other command does first."

    def handle(self, *args: Any, **given: Any) -> None:
        if given["app_label"]:  # going back would drop judgments with no name typed
            raise CommandError(
                "It migrates the whole site, forwards. To go back a release, restore a backup."
            )
        if not (given["plan"] or given["check_unapplied"]):
            try:
                ensure_schema()
            except InputError as error:
                raise CommandError(error) from None
        super().handle(*args, **given)
