import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation import audit
from annotation.errors import InputError
from annotation.files.writing import replacing
from annotation.management import options
from annotation.management.base import SiteCommand
from evaluation.report import FORMATS

SPELLINGS = {"markdown": "md", "latex": "tex", "htm": "html"}


class Command(SiteCommand):
    help = "Write a study up as HTML, Markdown or LaTeX, or as a bundle of all with its charts and data."

    def add_arguments(self, parser: ArgumentParser) -> None:
        source = parser.add_mutually_exclusive_group(required=True)
        source.add_argument("name", nargs="?", metavar="STUDY")
        source.add_argument("--study", metavar="NAME")
        help_text = "A file, whose extension gives the format, or a new folder for the bundle."
        parser.add_argument("--output", type=Path, metavar="PATH", help=help_text)
        formats, help_text = [*FORMATS, *SPELLINGS], "zip is the bundle. Without --output, md."
        parser.add_argument("--format", choices=formats, metavar="|".join(FORMATS), help=help_text)
        options.add_project(parser)

    def handle(self, *args: Any, **given: Any) -> None:
        from evaluation.report.files import bundle_files, report_file

        study, path = options.find_study(given["name"] or given["study"], given), given["output"]
        kind = given["format"] or (path.suffix[1:].lower() if path else "md")
        kind = SPELLINGS.get(kind, kind)
        if path and (path.is_dir() or not kind):
            _fill(path, dict(bundle_files(study)))
        elif kind not in FORMATS:
            raise InputError(
                f"{path.name}: the extension must be one of {', '.join(FORMATS)}, or none for a folder."
            )
        elif path:
            with replacing(path) as target:
                target.write(report_file(study, kind))
        elif kind == "zip" and sys.stdout.isatty():
            raise InputError("A bundle cannot be shown in a terminal. Add --output FILE.zip.")
        else:
            sys.stdout.buffer.write(report_file(study, kind))
        audit.record_export(audit.COMMAND_LINE, study.project, f"{study.name} report")


def _fill(folder: Path, files: dict[str, bytes]) -> None:
    """An earlier report's files could pass for part of this one, so the folder must be empty."""
    try:
        if folder.is_dir() and any(folder.iterdir()):
            raise InputError(f"{folder} is not empty. Name a new folder, or a .zip file.")
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
    except OSError as error:
        raise InputError(f"Cannot write {folder}: {error.strerror}.") from None
