from argparse import ArgumentParser
from typing import Any, get_args

from annotation import audit
from annotation.causes.span_files import SPAN_WRITERS
from annotation.corpus.exporting import export_dataset
from annotation.errors import InputError
from annotation.files.writing import replacing
from annotation.management import options
from annotation.management.base import SiteCommand
from annotation.models import Dataset, Study
from annotation.studies.tables import TableName, study_table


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
        parser.add_argument("--platform-ids", action="store_true", help="Add crowd raters' platform ids.")
        parser.add_argument(
            "--columns", type=options.names, default=[], help="Add the items' own, such as emotion,turns."
        )
        table = parser.add_mutually_exclusive_group()
        table.add_argument("--gold", action="store_true", help="A cause study's gold set; JSONL by default.")
        table.add_argument("--tagged", action="store_true", help="The gold set as <cause>-tagged text.")
        table.add_argument("--raters", action="store_true", help="Each rater's outcome, consent and survey.")
        help_text = "An A/B test as prompt, chosen and rejected; JSONL by default."
        table.add_argument("--pairs", action="store_true", help=help_text)
        parser.add_argument(
            "--criterion", default="", help="For --pairs. By default the primary one, or the first."
        )
        table.add_argument(
            "--spans", choices=list(SPAN_WRITERS), help="Every annotator's marks. Needs --output."
        )
        options.add_project(parser)

    def _spans(self, given: dict[str, Any]) -> None:
        if given["study"] is None or given["output"] is None or given["format"]:
            raise InputError("--spans needs a study and --output, and has a format of its own.")
        study = options.find_study(given["study"], given)
        with replacing(given["output"]) as target:
            SPAN_WRITERS[given["spans"]][1](study, target)
        audit.record_export(audit.COMMAND_LINE, study.project, f"{study.name} spans")

    def handle(self, *args: Any, **given: Any) -> None:
        if given["spans"]:
            return self._spans(given)
        kind: TableName = next((kind for kind in get_args(TableName) if given.get(kind)), "judgments")
        if given["study"] is None:
            if kind != "judgments":
                raise InputError(f"--{kind} needs a study, not a dataset.")
            source: Dataset | Study = (dataset := options.find_dataset(given["dataset"], given))
            export = export_dataset(dataset)
        else:
            source = study = options.find_study(given["study"], given)
            chosen = given["all"], given["platform_ids"], given["criterion"], given["columns"]
            export = study_table(study, kind, *chosen)
        options.write_output(given, export, "jsonl" if kind in ("gold", "pairs") else "csv")
        audit.record_export(
            audit.COMMAND_LINE,
            source.project,
            f"{source.name} {kind}".removesuffix(" judgments"),
            export.columns,
        )
