import shutil
import sys
import tempfile
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings

from annotation.errors import InputError
from annotation.management.base import SiteCommand
from empathy_site.archive import backup


class Command(SiteCommand):
    help = "Write the whole site to one archive. Raters can go on working meanwhile."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="Or - for standard output.")

    def handle(self, *args: Any, **given: Any) -> None:
        path = given["file"]
        if path != Path("-"):
            backup(path)
        elif sys.stdout.isatty():
            raise InputError("An archive cannot be shown in a terminal. Name a file, or add > site.zip.")
        else:
            with tempfile.TemporaryDirectory(dir=settings.EMPATHY_HOME) as folder:
                backup(draft := Path(folder, "site.zip"))
                with draft.open("rb") as source:
                    shutil.copyfileobj(source, sys.stdout.buffer)
        name = "the archive" if path == Path("-") else path
        self.note(f"Wrote {name}. It holds raters' links and password hashes, so keep it private.")
