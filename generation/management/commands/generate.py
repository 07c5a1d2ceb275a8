from argparse import ArgumentParser
from typing import Any

from annotation.errors import InputError, quoted, validated
from annotation.management import options
from annotation.management.base import SiteCommand
from generation.management.foreground import add_queue, queue_of, run_to_end
from generation.methods.registry import METHODS
from generation.outcomes import count_summary, run_summary
from generation.presets import configure, described, registered
from generation.previews import create_count
from generation.runs import RunSpec, create_run


class Command(SiteCommand):
    help = "Run a generator to its end, adding a system to a dataset. Run it again to resume."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--list", action="store_true", help="Print the methods.")
        parser.add_argument("--dataset", metavar="NAME")
        parser.add_argument("--method")
        parser.add_argument("--system", metavar="NAME", help="The name of the new system.")
        options.add_model_settings(parser)
        help_text = "By default --seed. Change only this one to repeat a run on the same items."
        parser.add_argument("--sampling-seed", type=int, metavar="N", help=help_text)
        parser.add_argument("--count-tokens", action="store_true", help="Only count a chat model's tokens.")
        add_queue(parser)
        options.add_selection(parser)
        options.add_project(parser)
        options.add_format(parser)

    def needs_database(self, given: dict[str, Any]) -> bool:
        return not given["list"]

    def handle(self, *args: Any, **given: Any) -> None:
        if given["list"]:
            self.report(
                given,
                described(METHODS),
                lambda: "\n".join(f"{key}  {m.summary}" for key, m in METHODS.items()),
            )
            return
        if missing := [f"--{name}" for name in ("dataset", "method", "system") if given[name] is None]:
            raise InputError(f"Give {' and '.join(missing)}, or --list.")
        method = configure(registered(METHODS, given["method"]), given["preset"], options.changes(given))
        dataset = options.find_dataset(given["dataset"], given)
        chosen = {"system": given["system"], "method": method.key, "settings": method.model_dump()}
        items = options.at_most(dataset, method.held_out(dataset, options.selection(given)))
        chosen |= {"selection": items, "sampling_seed": given["sampling_seed"]}
        spec = validated(RunSpec, chosen)
        run_to_end(
            job := (create_count if given["count_tokens"] else create_run)(dataset, spec, queue_of(given))
        )
        if job.system is None:
            self.report(given, job.result, lambda: count_summary(job.result))
            return
        added = f"Added {quoted(spec.system)} to {quoted(dataset.name)}: {run_summary(job.result)}"
        self.report(
            given, {"system": spec.system, **job.result, "provenance": job.system.provenance}, lambda: added
        )
