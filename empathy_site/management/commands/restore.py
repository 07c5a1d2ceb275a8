import shutil
import sys
import tempfile
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings

from annotation.management.base import SiteCommand
from empathy_site.archive import restore


class Command(SiteCommand):
    help = "Load an archive from `backup` into an empty site."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="Or - for standard input.")

    def needs_database(self, given: dict[str, Any]) -> bool:
        return False  # the archive says which schema to build

    def handle(self, *args: Any, **given: Any) -> None:
        if given["file"] != Path("-"):
            restore(given["file"])
        else:  # a zip file is read from its end
            with tempfile.TemporaryDirectory(dir=settings.EMPATHY_HOME) as folder:
                with (copy := Path(folder, "The input")).open("wb") as target:
                    shutil.copyfileobj(sys.stdin.buffer, target)
                restore(copy)
        self.note("Restored the site. `empathy-site serve` starts it.")
