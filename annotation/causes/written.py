"""Causes as a cell of a table can give them: as offsets, as tagged text, or as a quotation."""

import re
import unicodedata
from itertools import accumulate

import orjson

from annotation.causes.marks import parse_spans
from annotation.errors import InputError, quoted

MARKED = re.compile(r"<\s*cause\s*>(.*?)<\s*/\s*cause\s*>", re.IGNORECASE | re.DOTALL)
STRAY_TAG = re.compile(r"<\s*/?\s*cause\s*>", re.IGNORECASE)


def _from_offsets(text: str, cell: str) -> list[list[int]]:
    try:
        return parse_spans(text, orjson.loads(cell))
    except orjson.JSONDecodeError:
        raise InputError(f"spans must be like [[0, 41], [88, 120]], not {quoted(cell)}") from None


def _bare(text: str) -> str:
    """Without white space, and with accents apart from their letters: files rarely keep either as it was."""
    return unicodedata.normalize("NFD", "".join(text.split()))


def _places(text: str) -> tuple[str, list[int]]:
    """The bare text, and the offset that each of its characters came from."""
    return _bare(text), [n for n, character in enumerate(text) for _ in _bare(character)]


def _from_tags(text: str, cell: str) -> list[list[int]]:
    parts, (bare, places) = MARKED.split(cell), _places(text)
    if any(map(STRAY_TAG.search, parts)):
        raise InputError("a <cause> tag lacks its partner")
    # This site's own export escapes what looks like a tag.
    for own in (parts, [re.sub("&(lt|amp);", lambda m: "<" if m[1] == "lt" else "&", one) for one in parts]):
        pieces = list(map(_bare, own))
        if "".join(pieces) == bare:
            ends = list(accumulate(map(len, pieces)))
            return [
                [places[a], places[b - 1] + 1] for a, b in zip(ends[::2], ends[1::2], strict=False) if a < b
            ]
    raise InputError("without its tags, the text is not that of the item")


def _from_quote(text: str, cell: str) -> list[list[int]]:
    (bare, places), words = _places(text), _bare(cell)
    found = [match.span() for match in re.finditer(re.escape(words), bare, re.IGNORECASE)]
    if len(found) != 1:
        where = "more than once in the post; give spans or tagged text" if found else "not in the post"
        raise InputError(f"the quote {quoted(cell.strip())} is {where}")
    return [[places[start], places[end - 1] + 1] for start, end in found]


READERS = {"spans": _from_offsets, "tagged": _from_tags, "quote": _from_quote}  # a file's first is read
