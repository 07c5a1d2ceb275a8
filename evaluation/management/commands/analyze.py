from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.errors import InputError
from annotation.management import options
from annotation.management.base import SiteCommand
from evaluation.quality.terminal import quality_text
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
        parser.add_argument(
            "--with-excluded", action="store_true", help="Count a study's excluded raters too."
        )
        parser.add_argument("--quality", action="store_true", help="Add a study's rater quality.")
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
        from evaluation.quality.habits import rater_quality

        added: dict[str, Any] = {}
        for option in ("rounds", "with_excluded", "quality"):
            if given[option] and given["file"]:
                raise InputError(f"--{option.replace('_', '-')} needs --study.")
        if given["file"] is None:
            if given["primary"] or given["scale"] or given["map"]:
                raise InputError("--primary, --scale and --map are for files. A study fixed these at launch.")
            study = options.find_study(given["study"], given)
            analysis = analyse_study(study, given["level"], given["with_excluded"])
            if given["rounds"]:
                added["rounds"] = agreement_by_round(study)
            if given["quality"]:
                added["quality"] = rater_quality(study)
        else:
            judgments = loading.read_judgments(
                given["file"], options.mapping(given, loading.ALIASES), given["scale"]
            )
            if given["primary"]:
                judgments = loading.with_primary(judgments, *given["primary"])
            analysis = analyse(judgments, given["level"])
        document = analysis.as_plain_data() | added

        def text() -> str:
            quality = quality_text(added["quality"]) if given["quality"] else ""
            return analysis_text(document) + rounds_text(added.get("rounds", [])) + quality

        self.report(given, document, text)
