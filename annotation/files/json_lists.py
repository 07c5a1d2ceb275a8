"""The values of a JSON list, one at a time: parsed whole, it would take five times its size in memory."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, count, islice
from typing import Any

import orjson

from annotation.files.cells import TOO_DEEP
from annotation.files.table import row_error
from annotation.files.text import PIECE

OPENING, CLOSING, SPACE = re.compile(r"\s*\["), re.compile(r"\s*\]"), re.compile(r"\s*")
AFTER_VALUE = re.compile(r"\s*([,\]])")

_decoder = json.JSONDecoder()


def list_values(name: str, text: str, more: Iterable[str]) -> Iterator[tuple[int, Any]]:
    """`text` has the opening bracket. A value's row is its number in the list."""
    pieces, start = iter(more), text.index("[") + 1
    if CLOSING.match(text, start):
        return
    for number in count(1):
        while True:
            try:
                value, after = _value_at(text, start)
                break
            except RecursionError:
                raise row_error(name, number, TOO_DEEP) from None
            except ValueError as error:
                # It may go on in the next piece. Doubling keeps the search for a long value's end linear.
                if not (following := list(islice(pieces, 1 + (len(text) - start) // PIECE))):
                    cause = re.sub("( starting)? at$", "", getattr(error, "msg", str(error)))
                    raise row_error(name, number, f"not valid JSON ({cause})") from None
                text, start = "".join([text[start:], *following]), 0
        yield number, value
        start = after.end()
        if after[1] == "]":
            break
    if any(map(str.strip, chain([text[start:]], pieces))):
        raise row_error(name, number + 1, "not valid JSON (the file goes on after the end of its list)")


def _value_at(text: str, start: int) -> tuple[Any, re.Match[str]]:
    """With the comma or bracket that follows it."""
    _, end = _decoder.raw_decode(text, SPACE.match(text, start).end())  # type: ignore[union-attr]
    if not (after := AFTER_VALUE.match(text, end)):
        raise ValueError("a comma or ] must follow each object")
    return orjson.loads(text[start:end]), after  # it refuses what cannot be stored, such as half a character
