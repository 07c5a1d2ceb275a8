from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.management import options
from annotation.management.base import SiteCommand
from annotation.names import REFERENCE
from generation.figurative.counts import counts_text, export_tags
from generation.figurative.detection import Detection, create_detection
from generation.management.foreground import add_queue, queue_of, run_to_end
from generation.presets import configure


class Command(SiteCommand):
    help = "Tag idioms, metaphors and hyperbole in a dataset's responses, and print the counts."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--dataset", required=True, metavar="NAME")
        parser.add_argument(
            "--systems", type=options.names, default=[REFERENCE], help="By default the references."
        )
        options.add_model_settings(parser)
        parser.add_argument("--output", type=Path, metavar="FILE", help="For the tagged responses.")
        add_queue(parser)
        options.add_project(parser)
        options.add_format(parser)

    def handle(self, *args: Any, **given: Any) -> None:
        dataset, changes = options.find_dataset(given["dataset"], given), options.changes(given)
        if "model" in changes:
            changes["detector_model"] = changes.pop("model")
        settings = configure(Detection, given["preset"], changes)
        run_to_end(job := create_detection(dataset, settings, given["systems"], queue_of(given)))
        if given["output"]:
            options.write_output(given | {"format": None}, export_tags(dataset), "jsonl")
        self.report(given, job.result, lambda: counts_text(job.result["figure_counts"]))
