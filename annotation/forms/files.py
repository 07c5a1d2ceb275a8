"""Files that a form receives and reads at once, with no preview."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django import forms

from annotation.files.text import check_size


class _SeveralFiles(forms.FileInput):
    allow_multiple_selected = True


class FilesField(forms.FileField):
    widget = _SeveralFiles

    def clean(self, data: Any, initial: Any = None) -> list[Any]:
        clean_one = super().clean
        return [file for one in data or [None] if (file := clean_one(one, initial))]


@contextmanager
def on_disk(files: Iterable[Any]) -> Iterator[list[tuple[str, Path]]]:
    """Each file's own name, and a path that a helper process can read."""
    with tempfile.TemporaryDirectory() as folder:
        named = []
        for number, file in enumerate(files):
            check_size(file.name, file.size)
            with (path := Path(folder, str(number))).open("wb") as target:
                shutil.copyfileobj(file, target)
            named.append((file.name, path))
        yield named
