from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.management.base import SiteCommand
from empathy_site.archive import restore


class Command(SiteCommand):
    help = "Load an archive from `backup` into an empty site."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def needs_database(self, given: dict[str, Any]) -> bool:
        return False  # the archive says which schema to build

    def handle(self, *args: Any, **given: Any) -> None:
        restore(given["file"])
        self.note(f"Restored {given['file']}.")
