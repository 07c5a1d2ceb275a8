"""WebAnno TSV 3, as INCEpTION writes it. Its offsets count UTF-16 units over the whole document."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from annotation.errors import InputError
from annotation.files.building import MAX_CELL
from annotation.files.table import row_error
from annotation.files.text import lines_of
from annotation.judgments.spans import Mark, Marked, from_utf16

SIGNATURE = "#FORMAT=WebAnno TSV"
TOKEN = re.compile(r"\d{1,9}-\d{1,9}(\.\d{1,9})?\t(\d{1,9})-(\d{1,9})\t")
ESCAPED = re.compile(r"\\(->|[\\\[\]|_;*tnr])")
CONTROLS = {"t": "\t", "n": "\n", "r": "\r"}
STACKED = re.compile(r"(?:\\.|[^|\\])+")
NUMBERED = re.compile(r"(?<!\\)\[(\d+)\]$")
MACHINE_LAYERS = re.compile(r"\.(?:POS|Lemma|Stem|MorphologicalFeatures|SurfaceForm)$")  # on every token


@dataclass
class Sentence:
    row: int
    lines: list[str] = field(default_factory=list)
    start: int | None = None


def _plain(text: str) -> str:
    return ESCAPED.sub(lambda found: CONTROLS.get(found[1], found[1]), text)


def _marks_of(cells: list[str], layers: list[tuple[str, int]]) -> Iterator[tuple[str, str, str]]:
    """A token's annotations, for each feature: the layer, the number that ties tokens together, a label."""
    at = 0
    for layer, width in layers:
        for cell in cells[at : at + width] if not MACHINE_LAYERS.search(layer) else ():
            for value in STACKED.findall(cell) if cell != "_" else ():
                tie = NUMBERED.search(value)
                label = value[: tie.start()] if tie else value
                yield layer, tie[1] if tie else "", "" if label == "*" else _plain(label)
        at += width


def _document(name: str, sentences: list[Sentence]) -> tuple[str, list[tuple[int, int]]]:
    """The format drops what lies between sentences, so spaces stand for it."""
    parts, places, units = list[str](), list[tuple[int, int]](), 0
    for sentence in sentences:
        if sentence.start is None or not units <= sentence.start <= 2 * MAX_CELL:
            cause = (
                f"this sentence has no tokens, overlaps the one before, or is past {MAX_CELL:,} characters"
            )
            raise row_error(name, sentence.row, cause)
        words = "\n".join(sentence.lines)
        parts += [" " * (sentence.start - units), words]
        places.append((sentence.start, units := sentence.start + len(words.encode("utf-16-le")) // 2))
    return "".join(parts), places


def read_webanno(name: str, source: str, rater: str, item: str, reply_id: str) -> Marked:
    if not source.startswith(f"{SIGNATURE} 3"):
        raise InputError(f"{name} is an older WebAnno TSV. Export version 3.")
    layers, sentences = list[tuple[str, int]](), list[Sentence]()
    spans, tokens = dict[tuple[str, str, str], list[int]](), list[tuple[int, int, int, str]]()
    for row, line in enumerate((line.rstrip("\n") for line in lines_of(source)), 1):
        if line.startswith("#T_SP="):
            layer, *features = line.removeprefix("#T_SP=").split("|")
            layers.append((layer, max(1, len(features))))
        elif line.startswith("#Text="):
            if not sentences or sentences[-1].start is not None:
                sentences.append(Sentence(row))
            sentences[-1].lines.append(_plain(line.removeprefix("#Text=")))
        elif (token := TOKEN.match(line)) and sentences:
            start, end, (word, *cells) = int(token[2]), int(token[3]), line[token.end() :].split("\t")
            if sentences[-1].start is None:
                sentences[-1].start = start
            tokens.append((row, start, end, word))
            for layer, tie, label in _marks_of(cells, layers):
                spans.setdefault((layer, tie or f"row {row}", label), [start, end])[1] = end
        elif line.strip() and not line.startswith("#"):
            raise row_error(name, row, "expected a token, such as 1-2, 8-13 and its text, with tabs between")
    text, places = _document(name, sentences)
    point = from_utf16(text)
    for row, start, end, word in tokens:
        if text[point(start) : point(end)] not in (word, _plain(word)):
            raise row_error(name, row, f"this token is not what its sentence has at {start}-{end}")
    marks: list[Mark] = [(point(start), point(end), label) for (*_, label), (start, end) in spans.items()]
    return Marked(1, rater, text, marks, item, reply_id, sentences=[(point(a), point(b)) for a, b in places])
