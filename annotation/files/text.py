"""A file's bytes as text, and text as lines."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import IO, AnyStr

from annotation.errors import InputError

MAX_BYTES = 1_000_000_000
PIECE = 1 << 22  # enough to hold a header, and the rows above it
LINE_END = re.compile(r"\r\n?|\n")


def check_size(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{name} holds {size // 10**6:,} MB; the limit is {MAX_BYTES // 10**6:,} MB.")


def _open(path: Path, name: str) -> io.BufferedReader:
    try:
        check_size(name, path.stat().st_size)
        return path.open("rb")
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}.") from None


def read_bytes(path: Path, name: str) -> bytes:
    with _open(path, name) as file:
        return file.read()


def read_pieces(path: Path, name: str) -> Iterator[str]:
    """Its text, in pieces of whole lines."""
    with _open(path, name) as file:
        # UTF-16 cannot be cut at a newline's byte.
        if file.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
            try:
                yield from _whole_lines(io.TextIOWrapper(file, "utf-16", newline=""))
            except UnicodeError:
                raise InputError(f"{name} starts as UTF-16 text, but is damaged or cut short.") from None
        else:
            yield from map(decode, _whole_lines(file))


def _whole_lines(file: IO[AnyStr]) -> Iterator[AnyStr]:
    while piece := file.read(PIECE):
        yield piece + file.readline()


def decode(data: bytes) -> str:
    from bs4 import UnicodeDammit  # slow to import

    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""


def with_lf(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def lines_of(text: str) -> Iterator[str]:
    """With line ends as \\n. It goes by pieces, since a StringIO takes four bytes for each character."""
    start = 0
    while start < len(text):
        end = found.end() if (found := LINE_END.search(text, start + PIECE)) else len(text)
        yield from io.StringIO(text[start:end], newline=None)
        start = end


def lines_in(text: str, more: Iterable[str]) -> Iterator[str]:
    """Of a text's first piece, and the rest."""
    return chain.from_iterable(map(lines_of, chain([text], more)))
