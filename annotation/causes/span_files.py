"""A cause study's marks in the formats of INCEpTION and Label Studio."""

import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import IO, Any

import orjson

from annotation.causes.pairs import Pair, load_pairs
from annotation.errors import InputError, quoted
from annotation.models import Study

Spans = Sequence[Sequence[int]]

LABEL, GOLD = "cause", "gold"
TOKEN = re.compile(r"\w+|[^\w\s]")
# INCEpTION's own files escape brackets and semicolons in labels only, not in a sentence or a token.
ESCAPES = str.maketrans({"\\": r"\\", "\t": r"\t", "\r": r"\r"})
HEADER = "#FORMAT=WebAnno TSV 3.3\n#T_SP=webanno.custom.Cause|label\n\n"


def _pairs(study: Study) -> list[Pair]:
    if study.spec.protocol != "cause":
        raise InputError(f"{quoted(study.name)} is not a cause study, so it has no spans.")
    return load_pairs(study.units.all())


def _markings(pair: Pair) -> Iterator[tuple[str | None, Spans]]:
    """By annotator, and under None the gold."""
    yield from ((answer.rater, answer.spans) for answer in pair.votes)
    if pair.gold is not None:
        yield None, pair.gold


def as_webanno(text: str, sentences: Spans, spans: Spans) -> str:
    """Its offsets count UTF-16 units. A word is split where a span starts or ends inside it."""
    units = [0, *accumulate(1 + (character > "\uffff") for character in text)]
    numbers = {n: number for number, (start, end) in enumerate(spans, 1) for n in range(start, end)}
    edges, lines = {edge for span in spans for edge in span}, [HEADER]
    for row, (start, end) in enumerate(sentences, 1):
        lines += (f"#Text={line.translate(ESCAPES)}" for line in text[start:end].split("\n"))
        words = (range(*word.span()) for word in TOKEN.finditer(text, start, end))
        tokens = (
            token
            for word in words
            for token in pairwise([word[0], *(n for n in word[1:] if n in edges), word.stop])
        )
        for place, (first, last) in enumerate(tokens, 1):
            label = f"{LABEL}[{numbers[first]}]" if first in numbers else "_"
            lines.append(
                f"{row}-{place}\t{units[first]}-{units[last]}\t{text[first:last].translate(ESCAPES)}\t{label}\t"
            )
        lines.append("")
    return "\n".join(lines)


def write_webanno(study: Study, target: IO[bytes]) -> None:
    """A zip with a folder for each post and reply, and in it a file for each annotator."""

    def safe(name: str) -> str:
        return re.sub(r"[^\w\- ]", lambda other: f"%{ord(other[0]):02X}", name)

    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        for pair in _pairs(study):
            for rater, spans in _markings(pair):
                folder = "curation" if rater is None else "annotation"
                path = f"{folder}/{safe(pair.item_key)}.{safe(pair.reply_id)}/{safe(rater or GOLD)}.tsv"
                archive.writestr(path, as_webanno(pair.text, pair.sentences, spans))


def write_label_studio(study: Study, target: IO[bytes]) -> None:
    """A task for each post and reply. Its offsets count code points, as ours do. A span needs an id."""

    def annotation(text: str, rater: str | None, spans: Spans) -> dict[str, Any]:
        values = ({"start": a, "end": b, "text": text[a:b], "labels": [LABEL]} for a, b in spans)
        kind = {"from_name": "label", "to_name": "text", "type": "labels"}
        result = [{"id": f"span{number}", **kind, "value": one} for number, one in enumerate(values)]
        return {"annotator": rater or GOLD, "ground_truth": rater is None, "result": result}

    tasks = [
        {
            "data": {
                "text": pair.text,
                "reply": pair.reply,
                "item_id": pair.item_key,
                "reply_id": pair.reply_id,
                "sentences": pair.sentences,
            },
            "annotations": [annotation(pair.text, *marking) for marking in _markings(pair)],
        }
        for pair in _pairs(study)
    ]
    target.write(orjson.dumps(tasks))


# By format: its extension, and how to write it.
SPAN_WRITERS: dict[str, tuple[str, Callable[[Study, IO[bytes]], None]]] = {
    "webanno": ("zip", write_webanno),
    "label-studio": ("json", write_label_studio),
}
