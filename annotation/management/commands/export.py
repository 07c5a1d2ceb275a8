import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.corpus.exporting import export_dataset
from annotation.errors import InputError
from annotation.files.writing import WRITERS, replacing
from annotation.management import options
from annotation.management.base import SiteCommand
from annotation.studies.exporting import export_study


class Command(SiteCommand):
    help = "Write a study's judgments, or a dataset's responses, as a tidy table."

    def add_arguments(self, parser: ArgumentParser) -> None:
        source = parser.add_mutually_exclusive_group(required=True)
        source.add_argument("study", nargs="?", metavar="STUDY")
        source.add_argument("--dataset", metavar="NAME")
        parser.add_argument(
            "--format", choices=list(WRITERS), help="By default the output's extension, else csv."
        )
        parser.add_argument("--output", type=Path, metavar="FILE", help="By default standard output.")
        parser.add_argument(
            "--all", action="store_true", help="Add answers that do not count, marked as such."
        )
        parser.add_argument("--platform-ids", action="store_true", help="Add crowd raters' Prolific ids.")
        options.add_project(parser)

    def handle(self, *args: Any, **given: Any) -> None:
        if given["study"] is None:
            export = export_dataset(options.find_dataset(given["dataset"], given))
        else:
            export = export_study(
                options.find_study(given["study"], given), given["all"], given["platform_ids"]
            )
        path = given["output"]
        write = WRITERS.get(given["format"] or (path and path.suffix[1:].lower()), WRITERS["csv"])
        if path:
            with replacing(path) as target:
                write(export, target)
        elif given["format"] == "xlsx" and sys.stdout.isatty():
            raise InputError("A workbook cannot be shown in a terminal. Add --output FILE.xlsx.")
        else:
            write(export, sys.stdout.buffer)
