"""An uploaded file of judgments, from its preview to its import."""

from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from annotation.corpus.uploads import discard
from annotation.errors import InputError
from annotation.judgments.layouts import File, UnmappedError, read_judgments
from annotation.models import Upload
from annotation.studies.spec import ImportedSpec
from evaluation.importing.studies import ImportedStudy, Options, checked_for, import_judgments

SHOWN_ROWS = 6
SHOWN_ROLES = (
    "item_id",
    "rater",
    "system",
    "system_a",
    "system_b",
    "criterion",
    "text",
    "score",
    "winner",
    "cause",
)


@dataclass
class Preview:
    error: str = ""
    columns: list[tuple[str, str, str]] = field(default_factory=list)  # name, role, example
    spans: bool = False
    spec: ImportedSpec | None = None
    counts: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    header: list[str] = field(default_factory=list)
    rows: list[list[Any]] = field(default_factory=list)


def _files(upload: Upload) -> list[File]:
    """The reader knows a zip by its name, and several files are kept as one."""
    path = Path(upload.file.path)
    return [(upload.name + path.suffix, path)]


def preview(upload: Upload, options: Options) -> Preview:
    """As much as can be read, and the error that stopped the rest."""
    shown = Preview(spans=bool(options.labels))
    try:
        table = read_judgments(_files(upload), options.map, options.labels)
        shown.columns, shown.spans = list(table.sheet), not table.sheet
        checked = checked_for(upload.project, table, options)[0]
    except InputError as error:
        shown.error = str(error)
        shown.columns = list(error.sheet) if isinstance(error, UnmappedError) else shown.columns
        return shown
    shown.spec, shown.notes = checked.spec, checked.notes
    shown.counts = {"judgments": checked.count, "items": checked.items, "raters": len(checked.raters)}
    at = checked.columns.index
    shown.header = [role for role in SHOWN_ROLES if role in at]
    shown.rows = [
        [cells[at[role]][:200] for role in shown.header] for _, cells in islice(table.rows, SHOWN_ROWS)
    ]
    return shown


def confirm(upload: Upload, name: str, options: Options, actor: str) -> ImportedStudy:
    done = import_judgments(upload.project, _files(upload), name, options, actor)
    discard(upload)
    return done
