"""Sentences labelled literal or figurative: MMFLD's files, or a table."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from annotation.corpus.splits import TEST, TRAIN, VALIDATION, split_in_name
from annotation.errors import InputError, listed, quoted
from annotation.files.reading import read_table
from annotation.files.table import vocabulary
from annotation.files.text import decode, read_bytes
from annotation.names import name_key
from evaluation.classifiers.data import Data, part_named, split_data
from generation.classifiers.examples import Example
from generation.figurative import FIGURES

LITERAL = "literal"
ALIASES = {
    "text": ["text", "sentence"],
    "figure": ["figure", "task", "type"],
    "label": ["label", "figurative"],
    "split": ["split"],
}
LABELS = dict.fromkeys(["0", "no", "false", LITERAL], False) | dict.fromkeys(
    ["1", "yes", "true", "figurative"], True
)
LINES = re.compile(r"\.([01])(?:\.txt)?$", re.IGNORECASE)  # a sentence a line; the digit is the label
NOT_DATA = re.compile(r"^(\.|licen[cs]e|readme)|\.md$|simile", re.IGNORECASE)  # beside MMFLD's files
HELP = (
    "MMFLD's files, such as train_en_XX_idiom.1, or a table of text, figure and label. "
    f"Each of {', '.join(FIGURES)} needs literal (0) and figurative (1) sentences."
)

Row = tuple[str, str, str, bool]  # part, figure, sentence, and whether it holds the figure


def read_sentences(
    files: Sequence[tuple[str, Path]], chosen: Mapping[str, str], seed: int
) -> dict[str, Data]:
    """By figure. No sentence is in two parts."""
    found: dict[str, Data] = defaultdict(Data)
    for name, path in sorted(_data_files(files)):
        for part, figure, text, present in (
            _lines(name, path) if LINES.search(name) else _rows(name, path, chosen)
        ):
            data, text = found[figure], " ".join(text.split())
            data.files += [name] * (name not in data.files)
            data.parts[part].append(Example(text, label=figure if present else LITERAL, group=name_key(text)))
    if missing := [figure for figure in FIGURES if figure not in found]:
        raise InputError(f"There are no sentences for {listed(missing)}. {HELP}")
    for data in found.values():
        data.parts = {part: list(dict.fromkeys(examples)) for part, examples in data.parts.items()}
        # MMFLD's metaphor validation files are copies of its test files. A part of train then validates.
        tested = {example.group for example in data.parts[TEST]}
        data.parts[VALIDATION] = [one for one in data.parts[VALIDATION] if one.group not in tested]
        split_data(data, seed)
    return {figure: found[figure] for figure in FIGURES}


def _data_files(files: Sequence[tuple[str, Path]]) -> Iterator[tuple[str, Path]]:
    for name, path in files:
        if path.is_dir():
            yield from _data_files([(inner.name, inner) for inner in path.iterdir() if inner.is_file()])
        elif not NOT_DATA.search(name):
            yield name, path


def _figure_in(name: str) -> str:
    named = [figure for figure in FIGURES if figure in name.casefold()]
    return named[0] if len(named) == 1 else ""


def _lines(name: str, path: Path) -> Iterator[Row]:
    if not (figure := _figure_in(name)):
        raise InputError(f"{name}: its name must hold one of {listed(FIGURES)}.")
    if "\0" in (text := decode(read_bytes(path, name))):
        raise InputError(f"{name} is not text in UTF-8 or UTF-16.")
    part, present = split_in_name(name) or TRAIN, LINES.findall(name) == ["1"]
    return ((part, figure, line, present) for line in io.StringIO(text, newline=None) if line.strip())


def _rows(name: str, path: Path, chosen: Mapping[str, str]) -> Iterator[Row]:
    table = read_table(path, vocabulary(ALIASES, chosen), name)
    roles = table.roles(ALIASES, chosen)
    table.require(roles, "text", "label", *["figure"] * (not _figure_in(name)))
    for number, row in table.rows:
        cells = {role: str(row[index]).strip() for index, role in roles.items()}
        figure, label = name_key(cells.get("figure", _figure_in(name))), name_key(cells["label"])
        if figure not in FIGURES:
            raise table.error(number, f"the figure {quoted(figure)} is not one of {listed(FIGURES)}")
        if (present := (LABELS | {figure: True}).get(re.sub(r"[.,]0+$", "", label))) is None:
            raise table.error(number, f"the label {quoted(label)} is neither 0 (literal) nor 1 (figurative)")
        if not cells["text"]:
            raise table.error(number, "text is empty")
        yield part_named(name, cells.get("split", "")), figure, cells["text"], present
