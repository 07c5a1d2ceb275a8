from argparse import ArgumentParser
from typing import Any

from annotation.management import options
from annotation.management.base import SiteCommand
from generation.causes.tagging import create_tagging_job, export_predictions
from generation.management.foreground import run_to_end


class Command(SiteCommand):
    help = (
        "Tag a dataset's posts that have no gold causes with the newest cause detector, and print the result."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--dataset", required=True, metavar="NAME")
        options.add_output(parser)
        options.add_project(parser)

    def handle(self, *args: Any, **given: Any) -> None:
        dataset = options.find_dataset(given["dataset"], given)
        run_to_end(create_tagging_job(dataset))
        options.write_output(given, export_predictions(dataset), "jsonl")
