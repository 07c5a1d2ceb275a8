"""Exports as downloads. A helper process writes the file; the web process only sends it."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from django.http import FileResponse, HttpRequest

from annotation.access import dataset_for, study_for
from annotation.causes.gold import export_gold, export_tagged
from annotation.corpus.exporting import export_dataset
from annotation.errors import InputError, listed
from annotation.files.writing import WRITERS, Export
from annotation.offload import offload
from annotation.studies.exporting import export_study


def dataset(request: HttpRequest, pk: int) -> FileResponse:
    found = dataset_for(request, pk)
    return download(request, found.name, partial(export_dataset, found))


def study(request: HttpRequest, pk: int) -> FileResponse:
    found = study_for(request, pk)
    return download(
        request, found.name, partial(export_study, found, "all" in request.GET, "ids" in request.GET)
    )


def gold(request: HttpRequest, pk: int) -> FileResponse:
    found = study_for(request, pk)
    name, export = ("tagged", export_tagged) if "tagged" in request.GET else ("gold", export_gold)
    return download(request, f"{found.name}-{name}", partial(export, found))


def download(request: HttpRequest, name: str, export: Callable[[], Export]) -> FileResponse:
    if (extension := request.GET.get("format", "csv")) not in WRITERS:
        raise InputError(f"The format must be one of {listed(WRITERS)}.")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "export"
        offload(_write, export, extension, path)
        # The open file stays readable after its folder is removed.
        return FileResponse(
            path.open("rb"), as_attachment=True, filename=f"{name.replace('/', '-')}.{extension}"
        )


def _write(export: Callable[[], Export], extension: str, path: Path) -> None:
    with path.open("wb") as target:
        WRITERS[extension](export(), target)
