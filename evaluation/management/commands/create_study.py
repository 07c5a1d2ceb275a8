import tomllib
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.db import transaction
from django.db.models import Count

from annotation import audit
from annotation.causes.screening import RULES
from annotation.errors import InputError, listed, validated
from annotation.files.text import decode, read_bytes
from annotation.links import absolute, crowd_link
from annotation.management import options
from annotation.management.base import SiteCommand
from annotation.models import Study
from annotation.studies.drafting import save_draft
from annotation.studies.lifecycle import launch
from annotation.studies.spec import StudySpec
from evaluation.prelaunch import KINDS
from evaluation.prelaunch.findings import findings
from evaluation.prelaunch.fixes import apply_fix


class Command(SiteCommand):
    help = "Create a study from a TOML file, and print its raters' links."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("spec", type=Path, metavar="SPEC.toml")
        parser.add_argument("--launch", action="store_true", help="Otherwise it stays a draft.")
        help_text = f"Apply these fixes of the pre-launch check, where it finds them: {', '.join(KINDS)}."
        parser.add_argument("--fix", type=options.names, default=[], metavar="KIND,...", help=help_text)
        options.add_project(parser)
        options.add_format(parser)

    def handle(self, *args: Any, **given: Any) -> None:
        path = given["spec"]
        text = decode(read_bytes(path, path.name))
        try:
            spec = validated(StudySpec, tomllib.loads(text))
            study = save_draft(options.find_dataset(spec.dataset, given), spec)
        except (InputError, tomllib.TOMLDecodeError, RecursionError) as error:
            raise InputError(f"{path.name}: {error}") from None
        try:
            found = self._fix_and_find(study, given["fix"])
            if given["launch"]:
                launch(study)
        except BaseException:
            study.delete()
            raise
        if given["launch"]:
            audit.record(audit.COMMAND_LINE, "launched", study)
            for rule, number in study.caught.filter(kept=False).values_list("rule").annotate(Count("pk")):
                self.note(f"{RULES[rule]}: {number:,} left out. The study's page lists them.")
        else:
            self.note(f"This is a draft. Preview and launch it at {absolute(study.get_absolute_url())}")
        links = {rater.name: absolute(rater.get_absolute_url()) for rater in study.raters.order_by("pk")}
        crowd = {"crowd_link": crowd_link(study)} if spec.crowd else {}
        lines = [
            f"{study.name}: {study.state}",
            *(f"{name}  {link}" for name, link in (links | crowd).items()),
        ]
        self.report(given, {"name": study.name, "links": links, **crowd, **found}, lambda: "\n".join(lines))

    def _fix_and_find(self, study: Study, fixes: list[str]) -> dict[str, Any]:
        with transaction.atomic():  # one that fails leaves no copy of another behind
            in_order = sorted(set(fixes), key=lambda kind: KINDS.index(kind) if kind in KINDS else -1)
            done = [apply_fix(study, kind) or f"The fix {kind} had nothing to do." for kind in in_order]
        for line in done:
            self.note(line)
        found = findings(study.dataset, study.spec)
        for one in found:
            such_as = listed(example.item for example in one.examples)
            self.note(
                " ".join(
                    f"Finding: {one.text} {one.advice} See {such_as}. {one.fix}: --fix {one.kind}".split()
                )
            )
        shown = [{"kind": one.kind, "text": one.text, "examples": one.examples} for one in found]
        return {"findings": shown} if shown else {}
