from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.errors import validated
from annotation.management import options
from annotation.management.base import SiteCommand
from evaluation.planning.question import Question
from evaluation.planning.terminal import plan_text

NUMBERS = {
    "power": (float, "To reach. Default 0.8."),
    "budget": (float, "In the currency of --cost."),
    "cost": (float, "Of one answer. Default 0.10."),
    "rater_cost": (float, "Of each rater, beside their answers. Default 0."),
    "raters": (int, "How many there are. Without it, a crowd as large as needed."),
    "tasks_per_rater": (int, "In a crowd. Default 20."),
    "most_items": (int, "How many there are to draw from."),
    "comparisons": (int, "In its Holm family. Default 1: a primary comparison."),
    "pairs": (int, "Of systems, in an A/B test. Default 1."),
}


class Command(SiteCommand):
    help = "The items, raters and cost that a study needs, and its cheapest design."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--protocol", choices=["ab", "rating"], help="By default the pilot's, or ab.")
        help_text = "The smallest that matters. Ratings: points. A/B: share won minus share lost."
        parser.add_argument("--difference", type=float, required=True, help=help_text)
        for name, (kind, words) in NUMBERS.items():
            parser.add_argument(f"--{name.replace('_', '-')}", type=kind, metavar="N", help=words)
        parser.add_argument("--items", type=int, metavar="N", help="Also give the power of this many.")
        parser.add_argument("--raters-per-item", type=int, default=3, metavar="N", help="For --items.")
        source = parser.add_mutually_exclusive_group()
        source.add_argument("--pilot", metavar="STUDY|FILE", help="Take the variances from its judgments.")
        source.add_argument("--variances", type=float, nargs=3, metavar=("ITEM", "RATER", "NOISE"))
        options.add_project(parser)
        options.add_format(parser)

    def needs_database(self, given: dict[str, Any]) -> bool:
        return bool(given["pilot"]) and not Path(given["pilot"]).is_file()

    def handle(self, *args: Any, **given: Any) -> None:
        from evaluation.analysis.loading import load_judgments, read_judgment_table
        from evaluation.analysis.refreshing import study_judgments
        from evaluation.planning.advice import answer, answer_with_pilot

        asked = {
            name: given[name] for name in (*NUMBERS, "difference", "protocol") if given[name] is not None
        }
        asked |= dict(zip(("item", "rater", "noise"), given["variances"] or (), strict=False))
        if given["items"] is not None:
            asked["current"] = {name: given[name] for name in ("items", "raters_per_item")}
        if name := given["pilot"]:
            judgments = (
                study_judgments(options.find_study(name, given))
                if self.needs_database(given)
                else load_judgments(read_judgment_table(Path(name), {}), {})
            )
            found = answer_with_pilot(asked, judgments)
        else:
            found = answer(validated(Question, asked))
        self.report(given, found, lambda: plan_text(found))
