from argparse import ArgumentParser
from typing import Any

from annotation.causes.gold import export_gold, export_tagged
from annotation.corpus.exporting import export_dataset
from annotation.errors import InputError
from annotation.management import options
from annotation.management.base import SiteCommand
from annotation.studies.exporting import export_study


class Command(SiteCommand):
    help = "Write a study's judgments, or a dataset's responses, as a tidy table."

    def add_arguments(self, parser: ArgumentParser) -> None:
        source = parser.add_mutually_exclusive_group(required=True)
        source.add_argument("study", nargs="?", metavar="STUDY")
        source.add_argument("--dataset", metavar="NAME")
        options.add_output(parser)
        parser.add_argument(
            "--all", action="store_true", help="Add answers that do not count, marked as such."
        )
        parser.add_argument("--platform-ids", action="store_true", help="Add crowd raters' Prolific ids.")
        gold = parser.add_mutually_exclusive_group()
        gold.add_argument("--gold", action="store_true", help="A cause study's gold set; JSONL by default.")
        gold.add_argument("--tagged", action="store_true", help="The gold set as <cause>-tagged text.")
        options.add_project(parser)

    def handle(self, *args: Any, **given: Any) -> None:
        if given["gold"] or given["tagged"]:
            if given["study"] is None:
                raise InputError("--gold and --tagged need a study, not a dataset.")
            export = (export_gold if given["gold"] else export_tagged)(
                options.find_study(given["study"], given)
            )
        elif given["study"] is None:
            export = export_dataset(options.find_dataset(given["dataset"], given))
        else:
            export = export_study(
                options.find_study(given["study"], given), given["all"], given["platform_ids"]
            )
        options.write_output(given, export, "jsonl" if given["gold"] else "csv")
