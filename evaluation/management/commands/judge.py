from argparse import ArgumentParser
from typing import Any

from annotation.management import options
from annotation.management.base import SiteCommand
from evaluation.judges.jobs import create_judging
from evaluation.judges.settings import Judge
from evaluation.judges.tables import judge_tables
from evaluation.terminal import tables_text
from generation.management.foreground import add_queue, queue_of, run_to_end
from generation.presets import configure


class Command(SiteCommand):
    help = "Have a chat model do a launched study in both orders, and compare it with the raters."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--study", required=True, metavar="NAME")
        parser.add_argument(
            "--model", help="A Hugging Face model id, a folder, or its name at --set api=URL."
        )
        options.add_set(parser)
        add_queue(parser)
        options.add_project(parser)
        options.add_format(parser)

    def handle(self, *args: Any, **given: Any) -> None:
        from evaluation.analysis.refreshing import study_judgments
        from evaluation.judges.results import assessed

        study, settings = (
            options.find_study(given["study"], given),
            configure(Judge, "small", options.changes(given)),
        )
        run_to_end(job := create_judging(study, settings, queue_of(given, not settings.api)))
        found = assessed(job, study_judgments(study))
        head = (
            f"Model-labelled: {found['screens']:,} screens, of which {found['unread']:,} could not be read."
        )
        self.report(
            given, found, lambda: head + tables_text(judge_tables(found["criteria"], study.spec.names))
        )
