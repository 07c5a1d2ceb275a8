from argparse import ArgumentParser
from typing import Any

from annotation.errors import InputError, counted, quoted, validated
from annotation.management import options
from annotation.management.base import SiteCommand
from generation.management.foreground import run_to_end
from generation.methods import METHODS, configure
from generation.runs import RunSpec, create_run


class Command(SiteCommand):
    help = "Run a generator to its end, adding a system to a dataset. Run it again to resume."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--list", action="store_true", help="Print the methods.")
        parser.add_argument("--dataset", metavar="NAME")
        parser.add_argument("--method")
        parser.add_argument("--system", metavar="NAME", help="The name of the new system.")
        parser.add_argument("--preset", default="small", help="small (the default) or paper.")
        parser.add_argument("--model", help="A Hugging Face model id or a folder.")
        parser.add_argument("--set", type=options.pair, action="append", default=[], metavar="SETTING=VALUE")
        options.add_selection(parser)
        options.add_project(parser)
        options.add_format(parser)

    def needs_database(self, given: dict[str, Any]) -> bool:
        return not given["list"]

    def handle(self, *args: Any, **given: Any) -> None:
        if given["list"]:
            methods = {
                key: {
                    "summary": method.summary,
                    "presets": method.presets,
                    "schema": method.model_json_schema(),
                }
                for key, method in METHODS.items()
            }
            self.report(
                given, methods, lambda: "\n".join(f"{key}  {m.summary}" for key, m in METHODS.items())
            )
            return
        if missing := [f"--{name}" for name in ("dataset", "method", "system") if given[name] is None]:
            raise InputError(f"Give {' and '.join(missing)}, or --list.")
        overrides = dict(given["set"]) | (
            {"model": options.model_name(given["model"])} if given["model"] else {}
        )
        method = configure(given["method"], given["preset"], overrides)
        dataset = options.find_dataset(given["dataset"], given)
        chosen = {"system": given["system"], "method": method.key, "settings": method.model_dump()}
        spec = validated(RunSpec, chosen | {"selection": options.selection(given, dataset)})
        job = create_run(dataset, spec)
        run_to_end(job)
        added = f"Added {quoted(spec.system)} to {quoted(dataset.name)}: {counted(job.total, 'response')}."
        self.report(given, {"system": spec.system, **job.result}, lambda: added)
