from argparse import ArgumentParser
from pathlib import Path
from typing import Any, get_args

from annotation.corpus.layouts import read_corpus_table
from annotation.corpus.parsing import ROLES, parse_corpus
from annotation.documents import Json
from annotation.errors import InputError, quoted, validated
from annotation.files.writing import Export
from annotation.management import options
from annotation.management.base import SiteCommand
from evaluation.metrics import DEFAULT_METRICS, METRICS
from evaluation.metrics.classified import EmotionAccuracy, EpitomeLevels
from evaluation.metrics.lexicons import Lexicon, read_lexicon
from evaluation.metrics.tokens import TokenizerName
from evaluation.metrics.words import WordCategories
from evaluation.scoring.datasets import create_scoring_job
from evaluation.scoring.files import score_file
from evaluation.scoring.responses import export_job, export_values
from evaluation.scoring.spec import ScoringSpec
from evaluation.scoring.terminal import scores_text
from evaluation.scoring.work import judged_studies
from generation.management.foreground import add_queue, queue_of, run_to_end
from generation.management.terminal import terminal
from generation.models import Job


def _metrics(text: str) -> list[str]:
    return options.names(text.lower().replace("_", "-"))


class Command(SiteCommand):
    help = "Automatic metrics for the systems of a dataset or a file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        source = parser.add_mutually_exclusive_group(required=True)
        source.add_argument("file", nargs="?", type=Path, help="A table of responses.")
        source.add_argument("--dataset", metavar="NAME")
        help_text = f"Any of {', '.join(METRICS)}. By default {','.join(DEFAULT_METRICS)}."
        parser.add_argument("--metrics", type=_metrics, default=DEFAULT_METRICS, help=help_text)
        parser.add_argument("--tokenize", choices=get_args(TokenizerName), default="normalized")
        options.add_set(parser, "METRIC.SETTING")
        parser.add_argument(
            "--lexicon", type=Path, metavar="FILE", help="Adds words: .dic, .dicx or LIWC's output."
        )
        parser.add_argument("--system", action="append", default=[], help="Score only this one. Repeatable.")
        parser.add_argument(
            "--responses", type=Path, metavar="FILE", help="Write each response's values here."
        )
        parser.add_argument(
            "--tests", action="store_true", help="Print every paired test. JSON always has them."
        )
        add_queue(parser)
        options.add_selection(parser)
        options.add_map(parser)
        options.add_project(parser)
        options.add_format(parser)

    def needs_database(self, given: Json) -> bool:
        return given["file"] is None or bool({EmotionAccuracy.key, EpitomeLevels.key} & set(given["metrics"]))

    def handle(self, *args: Any, **given: Any) -> None:
        if (target := given["responses"]) and not target.resolve().parent.is_dir():  # before hours of work
            raise InputError(f"--responses: there is no folder {quoted(str(target.parent), 200)}.")
        lexicon = given["lexicon"] and read_lexicon(given["lexicon"])
        board, export = (self._file if given["file"] else self._dataset)(given, lexicon)
        if target and export:
            options.write_output({"output": target, "format": None}, export, "csv")
        self.report(given, board, lambda: scores_text(board, given["tests"]))

    def _spec(self, given: Json, selection: Any) -> ScoringSpec:
        settings: dict[str, dict[str, str]] = {}
        for name, value in options.changes(given).items():
            metric, dot, setting = name.partition(".")
            if not dot:
                raise InputError(f"--set: name the metric too, as in bertscore.model, not {quoted(name)}.")
            settings.setdefault(metric.lower().replace("_", "-"), {})[setting] = value
        metrics = given["metrics"] + [WordCategories.key] * bool(given["lexicon"])
        chosen = {"metrics": metrics, "systems": given["system"], "tokenize": given["tokenize"]}
        return validated(ScoringSpec, chosen | {"settings": settings, "selection": selection})

    def _file(self, given: Json, lexicon: Lexicon | None) -> tuple[Json, Export | None]:
        if given["queue"] == Job.Queue.GPU:
            raise InputError("A file is scored here, on a GPU if there is one. Import it to use a worker.")
        spec, mapping = self._spec(given, options.selection(given)), options.mapping(given, ROLES)
        parsed = parse_corpus(read_corpus_table(given["file"], mapping), mapping)
        project = options.find_project(given) if self.needs_database(given) else None
        with terminal() as progress:
            scores, cases = score_file(parsed, spec, progress, project, lexicon)
        return scores.board, export_values(scores.board, scores.each, cases)

    def _dataset(self, given: Json, lexicon: Lexicon | None) -> tuple[Json, Export | None]:
        from evaluation.scoring.human import correlations

        dataset = options.find_dataset(given["dataset"], given)
        spec = self._spec(given, options.selection(given, dataset))
        run_to_end(job := create_scoring_job(dataset, spec, lexicon, queue_of(given, spec.uses_model)))
        human = [correlations(job.pk, study) for study in judged_studies(dataset)]
        board = job.result | {"provenance": job.provenance, "human": human}
        return board, given["responses"] and export_job(job.pk)
