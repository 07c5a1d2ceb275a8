"""Exports as downloads. A helper process writes the file; the web process only sends it."""

import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import IO

from django.http import FileResponse, HttpRequest

from annotation import audit
from annotation.access import OWNERS, dataset_for, require_role, signed_in, study_for
from annotation.causes.span_files import SPAN_WRITERS
from annotation.corpus.exporting import export_dataset
from annotation.errors import InputError, listed
from annotation.files.writing import WRITERS, Export
from annotation.models import Project, Study
from annotation.offload import offload
from annotation.studies.tables import TableName, file_stem, study_table

Writer = Callable[[IO[bytes]], Sequence[str] | None]  # a table's returns its columns
TEXT_TYPES = {
    "csv": "text/csv",
    "jsonl": "application/jsonl",
    "html": "text/html",
    "md": "text/markdown",
    "tex": "text/x-tex",
}


def dataset(request: HttpRequest, pk: int) -> FileResponse:
    found = dataset_for(request, pk)
    return download(request, found.name, partial(export_dataset, found))


def study(request: HttpRequest, pk: int) -> FileResponse:
    found, query = study_for(request, pk), request.GET
    table: TableName = "pairs" if "pairs" in query else "raters" if "raters" in query else "judgments"
    return download_study(request, found, table, "all" in query, "ids" in query, query.get("pairs", ""))


def gold(request: HttpRequest, pk: int) -> FileResponse:
    return download_study(request, study_for(request, pk), "tagged" if "tagged" in request.GET else "gold")


def download_study(
    request: HttpRequest,
    study: Study,
    table: TableName,
    everything: bool = False,
    platform_ids: bool = False,
    criterion: str = "",
    columns: Sequence[str] = (),
) -> FileResponse:
    if platform_ids:
        require_role(request, OWNERS)
    if (kind := request.GET.get("format", "")) in SPAN_WRITERS:
        extension, write = SPAN_WRITERS[kind]
        return send_file(request, f"{study.name}-{kind}.{extension}", partial(write, study))
    export = partial(study_table, study, table, everything, platform_ids, criterion, columns)
    return download(request, file_stem(study, table), export)


def download(request: HttpRequest, name: str, export: Callable[[], Export]) -> FileResponse:
    if (extension := request.GET.get("format", "csv")) not in WRITERS:
        raise InputError(f"The format must be one of {listed(WRITERS)}.")
    return send_file(request, f"{name}.{extension}", partial(_write_table, export, extension))


def _write_table(export: Callable[[], Export], extension: str, target: IO[bytes]) -> Sequence[str]:
    WRITERS[extension](table := export(), target)
    return table.columns


def send_file(request: HttpRequest, name: str, write: Writer) -> FileResponse:
    with tempfile.TemporaryDirectory() as folder:
        record_export(request, name, offload(_write, write, path := Path(folder) / "export"))
        # The open file stays readable after its folder is removed.
        kind = TEXT_TYPES.get(name.rpartition(".")[2])
        content_type = kind and f"{kind}; charset=utf-8"
        return FileResponse(
            path.open("rb"), as_attachment=True, filename=name.replace("/", "-"), content_type=content_type
        )


def _write(write: Writer, path: Path) -> Sequence[str]:
    with path.open("wb") as target:
        return write(target) or ()


def record_export(request: HttpRequest, name: str, columns: Sequence[str] = ()) -> None:
    """In the project of the object that the page found."""
    audit.record_export(signed_in(request).username, Project(pk=vars(request)["project_id"]), name, columns)
