from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.errors import InputError
from annotation.judgments.roles import ROLES
from annotation.management import options
from annotation.management.base import SiteCommand
from evaluation.causes.terminal import rounds_text
from evaluation.judges.settings import EPSILON, EPSILON_HELP, MAX_EPSILON
from evaluation.judges.tables import judge_tables
from evaluation.quality.terminal import quality_text
from evaluation.tables import breakdown_tables
from evaluation.terminal import analysis_text, tables_text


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
        parser.add_argument("--raters", type=options.names, default=[], help="Only these of a file's: r1,r2.")
        help_text = "Gather a file's systems by how their names begin: SVM,GEDI."
        parser.add_argument("--group", type=options.names, default=[], help=help_text)
        parser.add_argument(
            "--by", metavar="COLUMN", help="Add a breakdown by an item column, such as emotion."
        )
        help_text = "Compare a model judge's exported answers with the people's. Repeatable."
        parser.add_argument("--judge", type=Path, action="append", default=[], metavar="FILE", help=help_text)
        parser.add_argument("--epsilon", type=float, default=EPSILON, help=EPSILON_HELP)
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
        from evaluation.analysis import loading, narrowing
        from evaluation.analysis.breakdown import break_down, column_in
        from evaluation.analysis.judge import assess_judge
        from evaluation.analysis.refreshing import study_judgments
        from evaluation.analysis.result import analyse, plain
        from evaluation.analysis.stored import analyse_study, study_breakdown
        from evaluation.causes.agreement import agreement_by_round
        from evaluation.quality.raters import rater_quality

        if not 0 <= given["epsilon"] <= MAX_EPSILON:
            raise InputError(f"--epsilon must be from 0 to {MAX_EPSILON}.")
        added: dict[str, Any] = {}
        for option in ("rounds", "with_excluded", "quality"):
            if given[option] and given["file"]:
                raise InputError(f"--{option.replace('_', '-')} needs --study.")
        if given["file"] is None:
            for option in ("primary", "scale", "map", "raters", "group"):
                if given[option]:
                    raise InputError(f"--{option} is for files. A study fixed that at launch.")
            study = options.find_study(given["study"], given)
            analysis = analyse_study(study, given["level"], given["with_excluded"])
            judgments = study_judgments(study, given["with_excluded"])
            if given["by"]:
                added["breakdown"] = study_breakdown(study, given["by"], given["with_excluded"])
            if given["rounds"]:
                added["rounds"] = agreement_by_round(study)
            if given["quality"]:
                added["quality"] = rater_quality(study)
        else:
            chosen = options.mapping(given, ROLES)
            table = loading.read_judgment_table(given["file"], chosen)
            judgments = loading.load_judgments(table, chosen, given["scale"])
            if given["raters"]:
                judgments = narrowing.only_raters(judgments, given["raters"])
            if given["group"]:
                judgments = narrowing.grouped(judgments, given["group"])
            if given["primary"]:
                judgments = narrowing.with_primary(judgments, *given["primary"])
            analysis = analyse(judgments, given["level"])
            if by := given["by"]:
                added["breakdown"] = plain(break_down(judgments, by, column_in(table, chosen, by)))
        if judgments:
            for path in given["judge"]:
                judge = loading.load_judgments(loading.read_judgment_table(path, {}), {}, by_model=True)
                criteria = plain(assess_judge(judgments, judge, given["epsilon"]))
                added.setdefault("judges", []).append({"model": path.name, "criteria": criteria})
        document = analysis.as_plain_data() | added

        def text() -> str:
            quality = quality_text(added["quality"]) if given["quality"] else ""
            tables = [table for one in added.get("judges", []) for table in judge_tables(one["criteria"], {})]
            if given["by"]:
                tables += breakdown_tables(added["breakdown"], {}, analysis.provisional)
            return (
                analysis_text(document) + tables_text(tables) + rounds_text(added.get("rounds", [])) + quality
            )

        self.report(given, document, text)
