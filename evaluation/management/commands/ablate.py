from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.errors import validated
from annotation.management import options
from annotation.management.base import SiteCommand
from evaluation.ablation.jobs import create_ablation
from evaluation.ablation.spec import Ablation, AblationSpec
from evaluation.ablation.tables import ablation_text
from evaluation.experiments import NAME_HELP
from generation.management.foreground import add_queue, queue_of, run_to_end
from generation.presets import configure


class Command(SiteCommand):
    help = "Run Lee et al.'s ablation of the LoRA methods. Run it again to resume."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--dataset", required=True, metavar="NAME")
        parser.add_argument("--name", required=True, help=NAME_HELP)
        options.add_model_settings(parser)
        parser.add_argument("--lexicon", type=Path, metavar="FILE", help="A .dic or .dicx file, for Table 4.")
        parser.add_argument(
            "--categories", default="", help="Of the lexicon. By default the paper's four, or all."
        )
        add_queue(parser)
        options.add_project(parser)
        options.add_format(parser)

    def handle(self, *args: Any, **given: Any) -> None:
        dataset = options.find_dataset(given["dataset"], given)
        settings = configure(Ablation, given["preset"], options.changes(given))
        spec = validated(AblationSpec, {"name": given["name"], "settings": settings})
        files = [(path.name, path) for path in [given["lexicon"]] if path]
        run_to_end(job := create_ablation(dataset, spec, files, given["categories"], queue_of(given)))
        self.report(given, job.result, lambda: ablation_text(job.result))
