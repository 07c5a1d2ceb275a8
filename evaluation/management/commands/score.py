from argparse import ArgumentParser
from pathlib import Path
from typing import Any, get_args

from annotation.corpus.parsing import ROLES, parse_corpus, read_corpus_table
from annotation.errors import validated
from annotation.management import options
from annotation.management.base import SiteCommand, progress_bar
from evaluation.metrics import METRICS
from evaluation.metrics.tokens import TokenizerName
from evaluation.scoring import ScoringSpec, prepare, score_dataset, score_file
from evaluation.terminal import scores_text


class Command(SiteCommand):
    help = "Automatic metrics for the systems of a dataset or a file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        source = parser.add_mutually_exclusive_group(required=True)
        source.add_argument("file", nargs="?", type=Path, help="A table of responses.")
        source.add_argument("--dataset", metavar="NAME")
        parser.add_argument("--metrics", type=options.names, default=list(METRICS), help=",".join(METRICS))
        parser.add_argument("--tokenize", choices=get_args(TokenizerName), default="normalized")
        parser.add_argument("--system", action="append", default=[], help="Score only this one. Repeatable.")
        options.add_selection(parser)
        options.add_map(parser)
        options.add_project(parser)
        options.add_format(parser)

    def needs_database(self, given: dict[str, Any]) -> bool:
        return given["file"] is None

    def handle(self, *args: Any, **given: Any) -> None:
        dataset = options.find_dataset(given["dataset"], given) if given["file"] is None else None
        selection = options.selection(given, dataset)
        chosen = {"systems": given["system"], "selection": selection, "tokenize": given["tokenize"]}
        spec = validated(ScoringSpec, chosen | {"metrics": [name.lower() for name in given["metrics"]]})
        with progress_bar("system") as report:
            if dataset:
                scores = score_dataset(dataset, *prepare(dataset, spec), report)
            else:
                mapping = options.mapping(given, ROLES)
                scores = score_file(
                    parse_corpus(read_corpus_table(given["file"], mapping), mapping), spec, report
                )
        self.report(given, scores, lambda: scores_text(scores))
