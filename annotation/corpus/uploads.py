"""An uploaded file, from its preview to its import."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import islice
from pathlib import Path
from typing import Any

from django.core.files.base import ContentFile, File
from django.core.files.uploadedfile import UploadedFile
from django.utils import timezone

from annotation.corpus.importing import Imported, import_corpus
from annotation.corpus.layouts import TOGETHER, pack, read_corpus_table
from annotation.corpus.parsing import METADATA, ParsedFile, column_roles, parse_corpus
from annotation.corpus.threads import PAIR_COLUMNS
from annotation.corpus.turns import turns
from annotation.errors import InputError
from annotation.files.text import check_size
from annotation.models import Project, Upload
from annotation.models.projects import new_token
from annotation.names import REFERENCE

KEPT_FOR = timedelta(days=1)
PREVIEW_ITEMS = 3


@dataclass
class Preview:
    error: str = ""
    columns: list[dict[str, str]] = field(default_factory=list)  # name, role, example
    rows: int = 0
    items: int = 0
    kind: str = ""
    forum: bool = False
    systems: list[dict[str, Any]] = field(default_factory=list)  # name, responses, empty
    examples: list[dict[str, Any]] = field(default_factory=list)


def receive(project: Project, *files: "UploadedFile[bytes]", together: str = TOGETHER) -> Upload:
    """Several files become one zip, called `together`."""
    name, file = files[0].name or "upload", File(files[0])
    check_size(name, sum(one.size or 0 for one in files))
    if len(files) > 1:
        name, file = together, ContentFile(b"")
        pack(((one.name or "", one.read()) for one in files), file)
    for stale in Upload.objects.filter(created__lt=timezone.now() - KEPT_FOR):
        discard(stale)
    upload = Upload(project=project, name=name)
    upload.file.save(new_token(), file)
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
        shown.columns = [
            {"name": name, "role": chosen.get(name, METADATA), "example": str(example[:200])}
            for name, example in zip(table.columns, table.rows[0][1], strict=True)
        ]
        for column, role in zip(shown.columns, column_roles(table, chosen), strict=True):
            column["role"] = role
        _describe(shown, parse_corpus(table, chosen))
    except InputError as error:
        shown.error = str(error)
    return shown


def _describe(shown: Preview, parsed: ParsedFile) -> None:
    for column, role in zip(shown.columns, parsed.roles, strict=True):
        column["role"] = role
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
