"""Spans from any tool become the tidy table of causes: a row for each annotator and sentence."""

import hashlib
import re
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

from annotation.bulk import as_json
from annotation.causes.marks import Span, by_sentence, parse_spans
from annotation.causes.written import READERS, STRAY_TAG
from annotation.corpus.sentences import split_sentences
from annotation.errors import InputError, listed, quoted
from annotation.files.building import MAX_CELL
from annotation.files.coded import Coded
from annotation.files.table import Row, Table, row_error
from annotation.files.text import with_lf
from annotation.judgments.roles import WIDE, Tidy
from annotation.names import name_key

Mark = tuple[int, int, str]  # start, end, label

COLUMNS = [
    "item_id",
    "rater",
    "reply_id",
    "context",
    "reply",
    "sentence",
    "cause",
    "start",
    "end",
    "text",
    "spans",
]
ASTRAL = re.compile("[\U00010000-\U0010ffff]")


@dataclass(frozen=True)
class Marked:
    """One annotator's marks on one text. Offsets count the code points of the text as the tool had it."""

    row: int
    rater: str
    text: str
    marks: Sequence[Mark]
    item: str = ""  # without one, equal texts are one item
    reply_id: str = ""
    reply: str = ""
    sentences: Sequence[Span] = field(default_factory=list)  # the tool's own, if it has any


def from_utf16(text: str) -> Callable[[int], int]:
    """Turns an offset in UTF-16 units, in which an emoji counts twice, into one in code points."""
    pairs = [found.start() + before for before, found in enumerate(ASTRAL.finditer(text))]
    return lambda offset: offset - bisect_left(pairs, offset)


def without_cr(text: str) -> Callable[[int], int]:
    """Turns an offset into one in the text as it is stored."""
    dropped = [found.start() for found in re.finditer("\r\n", text)]
    return lambda offset: offset - bisect_left(dropped, offset)


def _rows(one: Marked, wanted: Collection[str], split: Callable[[str], Sequence[Span]]) -> Iterable[Row]:
    if len(one.text) > MAX_CELL:
        raise InputError(f"its text has {len(one.text):,} characters; the limit is {MAX_CELL:,}")
    if "\0" in one.text + one.reply + one.reply_id or not one.text.strip():
        raise InputError("its text is empty, or holds a NUL character")
    for start, end in (*(mark[:2] for mark in one.marks), *one.sentences):
        if not 0 <= start <= end <= len(one.text):
            raise InputError(f"the span {start}-{end} is not within its text of {len(one.text):,} characters")
    text, shift = with_lf(one.text), without_cr(one.text)
    chosen = ([shift(a), shift(b)] for a, b, label in one.marks if not wanted or name_key(label) in wanted)
    spans = parse_spans(text, [span for span in chosen if text[span[0] : span[1]].strip()])
    own = sorted((shift(start), shift(end)) for start, end in one.sentences if one.text[start:end].strip())
    sentences = own or split(text)
    item = one.item or "text-" + hashlib.sha256(" ".join(text.split()).encode()).hexdigest()[:8]
    head = item, one.rater, one.reply_id, text, with_lf(one.reply)
    for number, ((start, end), marks) in enumerate(
        zip(sentences, by_sentence(sentences, spans), strict=True)
    ):
        cells = str(number), "1" if marks else "0", str(start), str(end), text[start:end], as_json(marks)
        yield one.row, (*head, *cells)


def as_causes(name: str, found: Iterable[Marked], labels: Sequence[str], seen: set[str]) -> Tidy:
    """Spans with one of `labels` count, or all if there is none. `seen` gains the file's labels."""
    wanted, split = set(map(name_key, labels)), lru_cache(maxsize=8)(split_sentences)

    def sentence_rows() -> Iterator[Row]:
        for one in found:
            seen.update(label for *_, label in one.marks if label)
            try:
                yield from _rows(one, wanted, split)
            except InputError as error:
                raise row_error(name, one.row, str(error).rstrip(".")) from None

    if not (rows := Coded(sentence_rows())):
        raise InputError(f"{name} has no annotated text.")
    return Tidy(name, COLUMNS, rows, settled=dict(enumerate(COLUMNS)))


def label_notes(labels: Sequence[str], seen: set[str]) -> list[str]:
    known = listed(sorted(seen))
    for label in (label for label in labels if name_key(label) not in map(name_key, seen)):
        raise InputError(f"No span has the label {quoted(label)}. The labels are {known}.")
    return [f"Spans count as causes whatever their label: {known}."] * (len(seen) > 1 and not labels)


def marked_cells(table: Table, roles: Mapping[int, str], rater: str) -> Iterable[Marked] | None:
    """None unless the table gives whole posts' causes. An annotator's rows for one pair add up."""
    way = next((way for way in READERS if way in roles.values()), None)
    if way is None or {"score", "winner", "cause", *WIDE} & {*roles.values()}:
        return None
    if way != "tagged" and "text" not in roles.values():
        table.require(roles, "context")
    found: dict[tuple[str, ...], Marked] = {}

    def read(row: int, cells: Sequence[str]) -> None:
        own = {role: str(cells[index]) for index, role in roles.items()}
        text = own.get("context") or own.get("text") or STRAY_TAG.sub("", own.get("tagged", ""))
        item, reply, who = (own.get(role, "").strip() for role in ("item_id", "reply_id", "rater"))
        try:
            marks = [
                (start, end, "") for start, end in (READERS[way](text, own[way]) if own[way].strip() else [])
            ]
        except InputError as error:
            raise ValueError(f"{way}: {str(error).rstrip('.')}") from None
        new = Marked(row, who or rater, text, [], item, reply, own.get("reply", ""))
        known = found.get(key := (item, reply, who, text), new)
        found[key] = replace(known, marks=[*known.marks, *marks])

    table.read_rows(read)
    return found.values()
