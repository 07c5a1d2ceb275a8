import tempfile
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.corpus.importing import import_corpus
from annotation.corpus.layouts import pack, read_corpus_table
from annotation.corpus.parsing import IGNORE, ROLES, parse_corpus
from annotation.errors import listed
from annotation.files.text import read_bytes
from annotation.management import options
from annotation.management.base import SiteCommand
from annotation.models import Dataset


class Command(SiteCommand):
    help = "Import items and responses, all or nothing. An existing dataset gains what it lacks."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "files",
            nargs="+",
            type=Path,
            metavar="FILE",
            help="A table, a log, or text files with a line per item.",
        )
        parser.add_argument(
            "--all-replies", action="store_true", help="Of a forum, not only the empathetic ones."
        )
        parser.add_argument("--dataset", required=True, metavar="NAME")
        parser.add_argument("--kind", choices=Dataset.Kind.values, default="", help="Guessed when absent.")
        options.add_map(parser)
        options.add_project(parser)
        options.add_format(parser)

    def handle(self, *args: Any, **given: Any) -> None:
        mapping = options.mapping(given, ROLES)
        with tempfile.TemporaryDirectory() as folder:
            (path, *others), name = given["files"], ""
            if others:
                with (path := Path(folder, "files.zip")).open("wb") as target:
                    name = pack(((one.name, read_bytes(one, one.name)) for one in given["files"]), target)
            parsed = parse_corpus(read_corpus_table(path, mapping, name, given["all_replies"]), mapping)
        added = import_corpus(options.find_project(given), given["dataset"], parsed, given["kind"])
        if ignored := [
            c for c, role in zip(parsed.table.columns, parsed.roles, strict=True) if role == IGNORE
        ]:
            self.note(f"Columns left out: {listed(ignored)}.")
        dataset, systems = added.dataset, list(added.dataset.system_ids())
        document: dict[str, Any] = {"dataset": dataset.name, "kind": dataset.kind, "systems": systems}
        document |= {"items": added.items, "responses": added.responses}
        self.report(
            given, document, lambda: f"{added.summary}\nIt holds {dataset.kind}. Systems: {listed(systems)}."
        )
