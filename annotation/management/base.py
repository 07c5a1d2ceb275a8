"""What the site's commands have in common."""

from collections.abc import Callable
from typing import Any

import orjson
from django.core.management.base import BaseCommand, CommandError
from django.db import OperationalError

from annotation.bulk import collect_seldom
from annotation.errors import InputError
from annotation.management.schema import ensure_schema


class SiteCommand(BaseCommand):
    """Migrates first, and ends with a short message on bad input."""

    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath"),
        *("--traceback", "--no-color", "--force-color"),
    }

    def needs_database(self, given: dict[str, Any]) -> bool:
        return True

    def execute(self, *args: Any, **given: Any) -> Any:
        collect_seldom()
        try:
            if self.needs_database(given):
                ensure_schema()
            return super().execute(*args, **given)
        except InputError as error:
            raise CommandError(error) from None
        except OperationalError as error:
            raise CommandError(f"The database is not available: {error}") from None

    def report(self, given: dict[str, Any], document: Any, text: Callable[[], str]) -> None:
        as_json = given["format"] == "json"
        self.stdout.write(orjson.dumps(document, option=orjson.OPT_INDENT_2).decode() if as_json else text())

    def note(self, text: str) -> None:
        self.stderr.write(text, style_func=str)
