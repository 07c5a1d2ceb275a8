from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation import audit
from annotation.errors import InputError, quoted
from annotation.management import options
from annotation.management.base import SiteCommand
from annotation.pay.actions import Payer
from annotation.pay.ledger import Ledger, ledger_of
from annotation.pay.submissions import read_export, store_submissions
from annotation.pay.terms import change_terms


class Command(SiteCommand):
    help = "Whom to pay for a crowd study, and the hourly rate. It spends nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study", metavar="STUDY")
        options.add_set(parser, "TERM")
        parser.add_argument("--reconcile", type=Path, metavar="FILE", help="Prolific's demographic export.")
        parser.add_argument("--list", choices=["approval", "bonus"], help="Print it, as Prolific takes it.")
        options.add_project(parser)
        options.add_format(parser)

    def handle(self, *args: Any, **given: Any) -> None:
        if (study := options.find_study(given["study"], given)).spec.crowd is None:
            raise InputError(f"{quoted(study.name)} has no crowd.")
        if given["set"]:
            change_terms(study, **dict(given["set"]))
        if path := given["reconcile"]:
            store_submissions(study, read_export(path.name, path))
        if given["list"]:
            self.stdout.write(Payer(study, audit.COMMAND_LINE).people(given["list"]), ending="")
            return
        ledger = ledger_of(study)
        audit.record(audit.COMMAND_LINE, "exported", study, "the pay list, with platform ids")
        self.report(given, ledger.as_plain_data(), lambda: _text(ledger))


def _text(ledger: Ledger) -> str:
    from tabulate import tabulate

    found, money = ledger.summary(), ledger.terms.money
    rows = [
        [one.rater.name, one.rater.platform_id, one.advice, money(one.owed) * bool(one.owed), one.why]
        for one in ledger.lines
    ]
    lines = [
        tabulate(rows, ["rater", "id", "advice", "bonus", "why"], disable_numparse=True)
        if rows
        else "Nobody has arrived.",
        *(f"{person}: {problem}" for person, problem in ledger.mismatches),
    ]
    if found["median_seconds"]:
        rate = (
            f": {money(found['hourly'])} an hour."
            if found["hourly"]
            else ". Give --set reward=… for the rate."
        )
        lines.append(f"Median time {found['median_seconds'] / 60:.1f} min{rate}")
    if found["reward_needed"]:
        lines.append(f"Prolific's minimum needs a reward of {money(found['reward_needed'])}.")
    return "\n".join(lines)
