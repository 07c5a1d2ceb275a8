from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.errors import validated
from annotation.judgments.roles import ROLES
from annotation.management import options
from annotation.management.base import SiteCommand
from evaluation.importing.studies import Options, import_judgments


class Command(SiteCommand):
    help = "Import judgments that were made elsewhere as a closed study, all or nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        help_text = "Sheets of ratings, A/B choices or causes, or spans from another tool."
        parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help=help_text)
        parser.add_argument("--study", required=True, metavar="NAME")
        help_text = "The one that holds the texts. By default a new one is made from the file."
        parser.add_argument("--dataset", default="", metavar="NAME", help=help_text)
        help_text = "Labels in order: low,mid,high. For A/B, those of the first, a tie and the second."
        parser.add_argument("--scale", type=options.names, default=[], help=help_text)
        parser.add_argument("--labels", type=options.names, default=[], help="Of the spans that count.")
        options.add_map(parser)
        options.add_project(parser)
        options.add_format(parser)

    def handle(self, *args: Any, **given: Any) -> None:
        chosen = {name: given[name] for name in ("dataset", "scale", "labels")}
        wanted = validated(Options, chosen | {"map": options.mapping(given, ROLES)})
        done = import_judgments(options.find_project(given), given["files"], given["study"], wanted)
        for note in done.notes:
            self.note(note)
        study, spec = done.study, done.study.spec
        document = {"study": study.name, "dataset": study.dataset.name, "protocol": spec.protocol}
        counts = {"judgments": done.judgments, "items": done.items, "raters": done.raters}
        named = {"systems": spec.systems, "criteria": [criterion.key for criterion in spec.criteria]}
        self.report(given, {**document, **counts, **named}, lambda: done.summary)
