from argparse import ArgumentParser
from dataclasses import asdict
from typing import Any

from annotation.errors import InputError, counted
from annotation.management import options
from annotation.management.base import SiteCommand
from empathy_site.doctor import Finding, examine


def _lines(finding: Finding) -> str:
    advice = f"\n{'':19}{finding.advice}" if finding.advice else ""
    return f"{finding.level:9}{finding.check:10}{finding.found}{advice}"


class Command(SiteCommand):
    help = "Check the database, broker, workers, devices, disk and models, and say what to do."

    def add_arguments(self, parser: ArgumentParser) -> None:
        options.add_format(parser)

    def needs_database(self, given: dict[str, Any]) -> bool:
        return False  # it must work when the database does not, and must not upgrade it

    def handle(self, *args: Any, **given: Any) -> None:
        findings = examine()
        self.report(given, [asdict(one) for one in findings], lambda: "\n".join(map(_lines, findings)))
        if problems := sum(one.level == "problem" for one in findings):
            self.stdout.flush()
            raise InputError(f"Found {counted(problems, 'problem')}.")
