"""The files in a zip."""

import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import PurePosixPath

from annotation.errors import InputError
from annotation.files.text import check_size

ZIP_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, RuntimeError, EOFError, ValueError, OSError)


def members(name: str, data: bytes, most: int) -> Iterator[tuple[PurePosixPath, bytes]]:
    """Without the hidden files that a Mac adds."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        check_size(name, sum(part.file_size for part in archive.infolist()))
        parts = [
            (PurePosixPath(one.filename), one)
            for one in archive.infolist()
            if one.filename and not one.is_dir()
        ]
        if len(parts := [(path, part) for path, part in parts if not path.name.startswith(".")]) > most:
            raise InputError(f"{name} holds {len(parts):,} files; the limit is {most:,}.")
        for path, part in parts:
            yield path, archive.read(part)
    except ZIP_DAMAGE as error:
        raise InputError(f"{name} is not a readable zip file: {error}.") from None
