from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.errors import InputError
from annotation.management import options
from annotation.management.base import SiteCommand
from evaluation.terminal import analysis_text, rounds_text


class Command(SiteCommand):
    help = "Agreement, means, win/loss/tie and tests, for a study or a file of judgments."

    def add_arguments(self, parser: ArgumentParser) -> None:
        source = parser.add_mutually_exclusive_group(required=True)
        source.add_argument(
            "file", nargs="?", type=Path, help="A tidy table of ratings, A/B choices or causes."
        )
        source.add_argument("--study", metavar="NAME")
        parser.add_argument(
            "--level",
            choices=["nominal", "ordinal", "interval"],
            default="ordinal",
            help="Alpha's, for ratings.",
        )
        parser.add_argument(
            "--scale", type=options.names, default=[], help="A file's labels in order: low,mid,high."
        )
        parser.add_argument(
            "--primary", nargs=3, metavar=("A", "B", "CRITERION"), help="A file's primary comparison."
        )
        parser.add_argument("--rounds", action="store_true", help="Add a cause study's agreement by round.")
        options.add_map(parser)
        options.add_project(parser)
        options.add_format(parser)

    def needs_database(self, given: dict[str, Any]) -> bool:
        return given["file"] is None

    def handle(self, *args: Any, **given: Any) -> None:
        from evaluation.analysis import loading
        from evaluation.analysis.result import analyse
        from evaluation.analysis.stored import analyse_study
        from evaluation.causes.agreement import agreement_by_round

        by_round = {}
        if given["rounds"] and given["file"]:
            raise InputError("--rounds needs --study.")
        if given["file"] is None:
            if given["primary"] or given["scale"] or given["map"]:
                raise InputError("--primary, --scale and --map are for files. A study fixed these at launch.")
            study = options.find_study(given["study"], given)
            analysis = analyse_study(study, given["level"])
            if given["rounds"]:
                by_round = {"rounds": agreement_by_round(study)}
        else:
            judgments = loading.read_judgments(
                given["file"], options.mapping(given, loading.ALIASES), given["scale"]
            )
            if given["primary"]:
                judgments = loading.with_primary(judgments, *given["primary"])
            analysis = analyse(judgments, given["level"])
        document = analysis.as_plain_data() | by_round
        self.report(
            given, document, lambda: analysis_text(document) + rounds_text(by_round.get("rounds", []))
        )
