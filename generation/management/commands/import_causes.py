from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.management import options
from annotation.management.base import SiteCommand
from generation.causes.imported import ALIASES, import_causes


class Command(SiteCommand):
    help = "Add causes that were marked elsewhere to a dataset's posts, for the LoRA generators."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="With item_id, and spans, tagged or quote.")
        parser.add_argument("--dataset", required=True, metavar="NAME")
        options.add_map(parser)
        options.add_project(parser)

    def handle(self, *args: Any, **given: Any) -> None:
        dataset, path = options.find_dataset(given["dataset"], given), given["file"]
        self.stdout.write(import_causes(dataset, path.name, path, options.mapping(given, ALIASES)))
