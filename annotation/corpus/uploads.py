"""An uploaded file, from its preview to its import."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import islice
from pathlib import Path
from typing import Any

from django.core.files.base import ContentFile, File
from django.core.files.uploadedfile import UploadedFile
from django.utils import timezone

from annotation.corpus.importing import Imported, import_corpus
from annotation.corpus.layouts import pack, read_corpus_table
from annotation.corpus.parsing import METADATA, ParsedFile, column_roles, parse_corpus
from annotation.corpus.threads import PAIR_COLUMNS
from annotation.corpus.turns import turns
from annotation.errors import InputError
from annotation.files.table import Table
from annotation.files.text import check_size
from annotation.models import Project, Upload
from annotation.models.projects import new_token
from annotation.names import REFERENCE

KEPT_FOR = timedelta(days=1)
PREVIEW_ITEMS = 3


@dataclass
class Preview:
    error: str = ""
    columns: list[tuple[str, str, str]] = field(default_factory=list)  # name, role, example
    rows: int = 0
    items: int = 0
    kind: str = ""
    forum: bool = False
    systems: list[dict[str, Any]] = field(default_factory=list)  # name, responses, empty
    examples: list[dict[str, Any]] = field(default_factory=list)


def receive(project: Project, *files: UploadedFile[bytes]) -> Upload:
    """Several files are kept as one zip."""
    if not files:
        raise InputError("Choose a file to upload.")
    name, file, kept_as = files[0].name or "upload", File(files[0]), new_token()
    check_size(name, sum(one.size or 0 for one in files))
    if len(files) > 1:
        file, kept_as = ContentFile(b""), f"{kept_as}.zip"
        name = pack(((one.name or "", one.read()) for one in files), file)
    for stale in Upload.objects.filter(created__lt=timezone.now() - KEPT_FOR):
        discard(stale)
    upload = Upload(project=project, name=name)
    upload.file.save(kept_as, file)
    return upload


def discard(upload: Upload) -> None:
    upload.file.delete(save=False)
    upload.delete()


def preview(upload: Upload, chosen: Mapping[str, str], kind: str, all_replies: bool = False) -> Preview:
    """As much as can be read, and the error that stopped the rest."""
    shown = Preview(kind=kind)
    try:
        table = read_corpus_table(Path(upload.file.path), chosen, upload.name, all_replies)
        shown.rows, shown.forum = len(table.rows), table.columns == PAIR_COLUMNS
        shown.columns = _columns(table, [chosen.get(name, METADATA) for name in table.columns])
        shown.columns = _columns(table, column_roles(table, chosen))  # which refuses some choices
        _describe(shown, parse_corpus(table, chosen))
    except InputError as error:
        shown.error = str(error)
    return shown


def _columns(table: Table, roles: Sequence[str]) -> list[tuple[str, str, str]]:
    return list(zip(table.columns, roles, (str(cell[:200]) for cell in table.rows[0][1]), strict=True))


def _describe(shown: Preview, parsed: ParsedFile) -> None:
    shown.columns = _columns(parsed.table, parsed.roles)
    items = parsed.items
    shown.items = len(items)
    shown.kind = shown.kind or parsed.likely_kind
    counts, empty = Counter({REFERENCE: 0}), Counter[str]()
    for item in items:
        counts[REFERENCE] += len(item.references)
        counts.update(item.responses.keys())
        empty.update(system for system, text in item.responses.items() if not text.strip())
    shown.systems = [{"name": name, "responses": n, "empty": empty[name]} for name, n in counts.items() if n]
    shown.examples = [
        {
            "key": item.key,
            "turns": turns(item.fields.get("context", ""), shown.kind),
            "responses": [*((REFERENCE, text) for _, text in item.references), *item.responses.items()],
        }
        for item in islice(items, PREVIEW_ITEMS)
    ]


def confirm(
    upload: Upload, chosen: Mapping[str, str], name: str, kind: str, all_replies: bool = False
) -> Imported:
    table = read_corpus_table(Path(upload.file.path), chosen, upload.name, all_replies)
    imported = import_corpus(upload.project, name, parse_corpus(table, chosen), kind)
    discard(upload)
    return imported
