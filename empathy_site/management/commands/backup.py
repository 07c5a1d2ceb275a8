from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.management.base import SiteCommand
from empathy_site.archive import backup


class Command(SiteCommand):
    help = "Write the whole site to one archive. Raters can go on working meanwhile."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, **given: Any) -> None:
        backup(given["file"])
        self.note(f"Wrote {given['file']}. It holds raters' links and password hashes, so keep it private.")
