"""Exports as downloads. A helper process writes the file; the web process only sends it."""

import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import IO

from django.http import FileResponse, HttpRequest

from annotation import audit
from annotation.access import OWNERS, dataset_for, require_role, signed_in, study_for
from annotation.causes.gold import export_gold, export_tagged
from annotation.causes.span_files import SPAN_WRITERS
from annotation.corpus.exporting import export_dataset
from annotation.errors import InputError, listed
from annotation.files.writing import WRITERS, Export
from annotation.models import Project
from annotation.offload import offload
from annotation.raters.roster import export_raters
from annotation.studies.exporting import export_study
from annotation.studies.preferences import export_pairs

Writer = Callable[[IO[bytes]], Sequence[str] | None]  # a table's returns its columns


def dataset(request: HttpRequest, pk: int) -> FileResponse:
    found = dataset_for(request, pk)
    return download(request, found.name, partial(export_dataset, found))


def study(request: HttpRequest, pk: int) -> FileResponse:
    found = study_for(request, pk)
    if ids := "ids" in request.GET:
        require_role(request, OWNERS)
    if (kind := request.GET.get("format", "")) in SPAN_WRITERS:
        return send_file(
            request, f"{found.name}-{kind}.{SPAN_WRITERS[kind][0]}", partial(SPAN_WRITERS[kind][1], found)
        )
    if "pairs" in request.GET:
        return download(request, f"{found.name}-pairs", partial(export_pairs, found, request.GET["pairs"]))
    if "raters" in request.GET:
        return download(request, f"{found.name}-raters", partial(export_raters, found, ids))
    return download(request, found.name, partial(export_study, found, "all" in request.GET, ids))


def gold(request: HttpRequest, pk: int) -> FileResponse:
    found = study_for(request, pk)
    name, export = ("tagged", export_tagged) if "tagged" in request.GET else ("gold", export_gold)
    return download(request, f"{found.name}-{name}", partial(export, found))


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
        return FileResponse(path.open("rb"), as_attachment=True, filename=name.replace("/", "-"))


def _write(write: Writer, path: Path) -> Sequence[str]:
    with path.open("wb") as target:
        return write(target) or ()


def record_export(request: HttpRequest, name: str, columns: Sequence[str] = ()) -> None:
    """In the project of the object that the page found."""
    audit.record_export(signed_in(request).username, Project(pk=vars(request)["project_id"]), name, columns)
