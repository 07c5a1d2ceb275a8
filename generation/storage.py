"""Moves a job's files between a local folder and the storage that all machines share."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.core.files import File
from django.core.files.storage import Storage, storages
from django.db import transaction
from django.db.models.signals import post_delete
from django.dispatch import receiver
from django.utils import timezone

from annotation.errors import InputError, quoted
from generation.locations import file_digest
from generation.models import Bundle, Job

ABANDONED_AFTER = timedelta(days=1)


def shared() -> Storage:
    return storages["shared"]


@contextmanager
def storing(folder: Path, role: str) -> Iterator[Bundle]:
    """Uploads the folder's files. Call `attach` inside the block: if the block fails, they are removed."""
    Bundle.objects.filter(job=None, created__lt=timezone.now() - ABANDONED_AFTER).delete()
    files = {path.name: file_digest(path) for path in sorted(folder.iterdir())}
    bundle = Bundle.objects.create(role=role, files=files)  # so that even a killed upload can be found
    try:
        for name in bundle.files:
            with (folder / name).open("rb") as source:
                shared().save(bundle.stored_name(name), File(source))
        yield bundle
    except BaseException:
        bundle.delete()
        raise


def attach(bundle: Bundle, job: Job) -> None:
    """It replaces the job's earlier bundle of the same role."""
    job.bundles.filter(role=bundle.role).delete()
    bundle.job = job
    bundle.save()


def fetch(bundle: Bundle, scratch: Path) -> Path:
    """A new folder inside `scratch`, with checked copies of the files."""
    folder = Path(tempfile.mkdtemp(dir=scratch))
    for name, digest in bundle.files.items():
        with open_file(bundle, name) as source, (folder / name).open("wb") as target:
            shutil.copyfileobj(source, target, 2**20)
        if file_digest(folder / name) != digest:
            raise InputError(f"The stored file {quoted(bundle.stored_name(name), 200)} is damaged.")
    return folder


def open_file(bundle: Bundle, name: str) -> Any:
    try:
        return shared().open(bundle.stored_name(name))
    except FileNotFoundError:
        raise InputError(
            f"The file {quoted(bundle.stored_name(name), 200)} is not in this machine's storage. "
            "Give the site and all its workers the same EMPATHY_STORAGE."
        ) from None


def _remove(bundle: Bundle) -> None:
    for name in [*bundle.files, ""]:  # the last is its folder
        with suppress(OSError):
            shared().delete(bundle.stored_name(name))


@receiver(post_delete, sender=Bundle)
def _remove_with_row(instance: Bundle, **kwargs: Any) -> None:
    transaction.on_commit(lambda: _remove(instance), robust=True)
