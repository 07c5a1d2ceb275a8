"""Marks: spans of a post, in code points, end exclusive."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from annotation.errors import InputError, quoted

Span = Sequence[int]

MAX_SPANS = 5000
# Only what could be read as one of our tags, or as one of these two escapes, is escaped.
TAG_LIKE = re.compile(r"<(?=\s*/?\s*cause\s*>)", re.IGNORECASE)
ESCAPE_LIKE = re.compile(r"&(?=lt;|amp;)")


def parse_spans(text: str, spans: Any, quotes: Any = None) -> list[list[int]]:
    """Checked and sorted. A page sends `quotes` too, so that a miscounted offset is refused, not stored."""
    if not isinstance(spans, list) or len(spans) > MAX_SPANS:
        raise InputError(f"spans must be a list of at most {MAX_SPANS} marks.")
    if quotes is not None and (not isinstance(quotes, list) or len(quotes) != len(spans)):
        raise InputError("quotes must be a list with the text of each span.")
    for index, span in enumerate(spans):
        whole = isinstance(span, list) and [type(offset) for offset in span] == [int, int]
        if not (whole and 0 <= span[0] < span[1] <= len(text)):
            raise InputError(f"spans[{index}] must be [start, end] with 0 <= start < end <= {len(text)}.")
        if (words := text[span[0] : span[1]]).isspace():
            raise InputError(f"spans[{index}] marks only white space.")
        if quotes is not None and quotes[index] != words:
            raise InputError(f"spans[{index}] covers {quoted(words)}, not its quote. Count code points.")
    return [list(span) for span in sorted(set(map(tuple, spans)))]


def merged(spans: Iterable[Span]) -> list[list[int]]:
    """Sorted, with overlapping spans joined."""
    result: list[list[int]] = []
    for start, end in sorted(map(tuple, spans)):
        if result and start < result[-1][1]:
            result[-1][1] = max(result[-1][1], end)
        else:
            result.append([start, end])
    return result


def runs(text: str, spans: Iterable[Span]) -> list[list[int]]:
    """The same for any two ways of marking the same words, such as two clicks and one drag."""
    result: list[list[int]] = []
    for start, end in merged(spans):
        words = text[start:end]
        start, end = end - len(words.lstrip()), start + len(words.rstrip())
        if result and not text[result[-1][1] : start].strip():
            result[-1][1] = end
        else:
            result.append([start, end])
    return result


def by_sentence(sentences: Sequence[Span], spans: Iterable[Span]) -> list[list[Span]]:
    """For each sentence, the spans that overlap it. It counts as a cause if there is any."""
    starts, ends = [start for start, _ in sentences], [end for _, end in sentences]
    found: list[list[Span]] = [[] for _ in sentences]
    for span in spans:
        for index in range(bisect_right(ends, span[0]), bisect_left(starts, span[1])):
            found[index].append(span)
    return found


def labels(sentences: Sequence[Span], spans: Iterable[Span]) -> list[bool]:
    return [bool(marks) for marks in by_sentence(sentences, spans)]


def wrapped(text: str, marks: Iterable[tuple[int, int, Sequence[str]]], plain: Callable[[str], str]) -> str:
    """Each span inside its tags, the first outermost. Spans are sorted and apart. `plain` escapes text."""
    parts, at = [], 0
    for start, end, names in marks:
        opening, closing = (f"<{name}>" for name in names), (f"</{name}>" for name in reversed(names))
        parts += [plain(text[at:start]), *opening, plain(text[start:end]), *closing]
        at = end
    return "".join([*parts, plain(text[at:])])


def tagged(text: str, spans: Iterable[Span]) -> str:
    """The text with `<cause>` around each span. A tag that the text itself holds starts with `&lt;`."""
    marks = ((start, end, ["cause"]) for start, end in merged(spans))
    return wrapped(text, marks, lambda part: TAG_LIKE.sub("&lt;", ESCAPE_LIKE.sub("&amp;", part)))
