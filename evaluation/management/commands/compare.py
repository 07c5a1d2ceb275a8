from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.errors import validated
from annotation.management import options
from annotation.management.base import SiteCommand
from evaluation.comparison.jobs import create_comparison
from evaluation.comparison.spec import ALL_METHODS, Comparison, ComparisonSpec
from evaluation.comparison.tables import comparison_text
from evaluation.experiments import NAME_HELP
from generation.management.foreground import add_queue, queue_of, run_to_end
from generation.outcomes import count_summary
from generation.presets import configure


class Command(SiteCommand):
    help = "Run Fu et al.'s comparison, or a sweep over k. Run it again to resume."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--dataset", required=True, metavar="NAME")
        parser.add_argument("--name", required=True, help=NAME_HELP)
        parser.add_argument("--methods", type=options.names, default=ALL_METHODS, help=",".join(ALL_METHODS))
        parser.add_argument("--k", type=options.names, default=["2"], help="From 2 to 6; several, as in 2,4.")
        parser.add_argument(
            "--atomic", type=Path, metavar="FILE", help="Train a commonsense model on it first."
        )
        options.add_model_settings(parser)
        parser.add_argument("--count-tokens", action="store_true", help="Only count a chat model's tokens.")
        add_queue(parser)
        options.add_selection(parser)
        options.add_project(parser)
        options.add_format(parser)

    def handle(self, *args: Any, **given: Any) -> None:
        dataset = options.find_dataset(given["dataset"], given)
        chosen = {name: given[name] for name in ("name", "preset", "methods")} | {"ks": given["k"]}
        chosen["settings"] = configure(Comparison, given["preset"], options.changes(given))
        spec = validated(ComparisonSpec, chosen | {"selection": options.selection(given, dataset)})
        files = [(path.name, path) for path in [given["atomic"]] if path]
        run_to_end(job := create_comparison(dataset, spec, files, queue_of(given), given["count_tokens"]))
        self.report(
            given,
            job.result,
            lambda: (count_summary if given["count_tokens"] else comparison_text)(job.result),
        )
