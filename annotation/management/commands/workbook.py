from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation import audit
from annotation.errors import InputError, counted, listed, quoted
from annotation.files.writing import replacing
from annotation.management import options
from annotation.management.base import SiteCommand
from annotation.raters.offline import read_workbook, write_workbook


class Command(SiteCommand):
    help = "Write a named rater's tasks as a workbook to fill in offline, or read it back."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study", metavar="STUDY")
        parser.add_argument("rater", metavar="RATER")
        way = parser.add_mutually_exclusive_group(required=True)
        way.add_argument("--output", type=Path, metavar="FILE.xlsx")
        way.add_argument(
            "--read", type=Path, metavar="FILE", help="The filled-in workbook, or its first sheet as CSV."
        )
        options.add_project(parser)

    def handle(self, *args: Any, **given: Any) -> None:
        raters = options.find_study(given["study"], given).raters.order_by("pk")
        if (rater := raters.filter(name=given["rater"]).first()) is None:
            raise InputError(
                f"There is no rater {quoted(given['rater'])}. Known: {listed(one.name for one in raters)}."
            )
        if path := given["read"]:
            saved = counted(read_workbook(rater, path.name, path), "answer")
            audit.record(audit.COMMAND_LINE, "read the workbook of", rater, saved)
            self.stdout.write(f"Saved {saved}.")
        else:
            with replacing(given["output"]) as target:
                write_workbook(rater, target)
            audit.record(audit.COMMAND_LINE, "exported the workbook of", rater)
