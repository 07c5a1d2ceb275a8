"""A file's bytes as text, and text as lines."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path

from annotation.errors import InputError

MAX_BYTES = 1_000_000_000
PIECE = 1 << 22  # enough to hold a header, and the rows above it
UNFINISHED = frozenset([ord("\r"), *range(128, 256)])  # bytes that may belong with the next
LONGEST_RUN = 4_000_000  # of those, in a cell within its limit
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
    """Its text, in pieces that may end within a line."""
    with _open(path, name) as file:
        if file.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
            try:
                yield from iter(partial(io.TextIOWrapper(file, "utf-16").read, PIECE), "")
            except UnicodeError:
                raise InputError(f"{name} starts as UTF-16 text, but is damaged or cut short.") from None
        else:
            yield from map(decode, _whole_characters(file))


def _whole_characters(file: io.BufferedReader) -> Iterator[bytes]:
    while piece := bytearray(file.read(PIECE)):
        while piece[-1] in UNFINISHED and len(piece) < PIECE + LONGEST_RUN and (byte := file.read(1)):
            piece += byte
        yield bytes(piece)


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
    begun: list[str] = []
    for line in chain.from_iterable(map(lines_of, chain([text], more))):
        if line[-1] != "\n":
            begun.append(line)
        elif begun:
            yield "".join([*begun, line])
            begun = []
        else:
            yield line
    if begun:
        yield "".join(begun)
