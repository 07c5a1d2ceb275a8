"""Reads a dictionary of word categories (.dic, .dicx), or the rates that LIWC itself computed."""

import hashlib
import math
import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from annotation.errors import InputError, listed, quoted
from annotation.files.reading import read_table
from annotation.files.table import Table, header_key, row_error
from annotation.files.text import decode, read_bytes

Weights = dict[str, float]  # by category

WORD = re.compile(r"\w+(?:'\w+)*")
SPACED_APOSTROPHE = re.compile(r"(?<=\w) ?(n) ?' ?(t)\b|(?<=\w) ?' ?(m|re|ve|ll|d|s)\b")
PLAIN_TERM = re.compile(r"\w[\w'\-. ]*\*?")  # not an emoticon, and no condition on neighbouring words
CATEGORY = re.compile(r"(\d+)\s+([^(]*[^(\s]).*")  # LIWC2015 adds a description in brackets
ENTRY = re.compile(r"(.+?)((?:[\s,]+\d+)+)[\s,]*")
MAX_CATEGORIES = 500


@dataclass
class Lexicon:
    name: str
    digest: str
    categories: list[str]
    terms: dict[str, Weights] = field(default_factory=dict)  # words joined by spaces; * ends a prefix
    skipped: list[str] = field(default_factory=list)
    given: list[str] = field(default_factory=list)  # in LIWC's output: the columns before its own
    # Those cells, and the rates.
    rated: list[tuple[list[str], list[float | None]]] = field(default_factory=list)


def words(text: str) -> list[str]:
    """Lower case, without punctuation. `don ' t` and `do n't` are the one word that dictionaries list."""
    text = unicodedata.normalize("NFC", text).casefold().replace("’", "'")
    return WORD.findall(
        SPACED_APOSTROPHE.sub(lambda m: f"'{m[3]}" if m[3] else "n't", text) if "'" in text else text
    )


def read_lexicon(path: Path, name: str = "") -> Lexicon:
    name = name or path.name
    data = read_bytes(path, name)
    lexicon = Lexicon(name, hashlib.sha256(data).hexdigest()[:16], [])
    if Path(name).suffix.lower() == ".dic":
        _read_dic(lexicon, decode(data))
    else:
        table = read_table(path, {"dicterm", "wc", "segment"}, name)
        (_read_dicx if "dicterm" in map(header_key, table.columns) else _read_rates)(lexicon, table)
    if not any(lexicon.terms.values()) and not lexicon.rated:
        raise InputError(f"{name} has no words in any category.")
    if not 0 < len(lexicon.categories) <= MAX_CATEGORIES:
        raise InputError(
            f"{name} has {len(lexicon.categories):,} categories. It needs 1 to {MAX_CATEGORIES}."
        )
    return lexicon


def _add(lexicon: Lexicon, term: str, weights: Weights) -> None:
    if not PLAIN_TERM.fullmatch(term := term.strip().replace("’", "'")):
        lexicon.skipped.append(term)
    else:  # even without a category, a phrase keeps its words from counting
        lexicon.terms.setdefault(" ".join(words(term)) + "*" * term.endswith("*"), {}).update(weights)


def _read_dic(lexicon: Lexicon, text: str) -> None:
    sections: dict[int, list[tuple[int, str]]] = defaultdict(list)
    marks = 0
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if line == "%" and marks < 2:
            marks += 1
        elif line:
            sections[marks].append((number, line))
    if marks < 2:
        raise InputError(
            f"{lexicon.name} is not a .dic file: its categories must stand between two lines of %."
        )
    names: dict[int, str] = {}
    for number, line in sections[1]:
        if not (found := CATEGORY.fullmatch(line)) or int(found[1]) in names:
            raise row_error(lexicon.name, number, f"{quoted(line)} is not a new number and a category's name")
        names[int(found[1])] = found[2]
    lexicon.categories = list(dict.fromkeys(names.values()))
    for number, line in sections[2]:
        term, tab, rest = line.partition("\t")
        if re.search(r"[(<]", rest):  # a condition, as in LIWC2007's "like  (02 134)125/464  253"
            lexicon.skipped.append(term)
            continue
        if not (found := ENTRY.fullmatch(f"x\t{rest}" if tab else line)):
            raise row_error(lexicon.name, number, f"{quoted(line)} is not a term and its categories' numbers")
        numbers = list(map(int, re.findall(r"\d+", found[2])))
        if unknown := [str(one) for one in numbers if one not in names]:
            raise row_error(lexicon.name, number, f"the category {listed(unknown)} is not listed at the top")
        _add(lexicon, term if tab else found[1], {names[one]: 1 for one in numbers})


def _number(table: Table, row: int, column: int, cell: str) -> float | None:
    from evaluation.analysis.cells import number

    try:
        value = 1.0 if cell.strip().casefold() == "x" else number(cell.strip())
    except ValueError as error:
        raise table.error(row, f"{table.columns[column]} {error}") from None
    return None if math.isnan(value) else value


def _read_dicx(lexicon: Lexicon, table: Table) -> None:
    term = table.column("DicTerm")
    columns = {index: name for index, name in enumerate(table.columns) if index != term}
    lexicon.categories = list(columns.values())
    for row, cells in table.rows:
        weights = {name: _number(table, row, n, cells[n]) for n, name in columns.items() if cells[n]}
        _add(lexicon, cells[term], {name: weight for name, weight in weights.items() if weight})


def _read_rates(lexicon: Lexicon, table: Table) -> None:
    """LIWC repeats the columns that it was given, and then adds its own, from the word count on."""
    keys = list(map(header_key, table.columns))
    if "wc" not in keys:
        raise table.missing("DicTerm, as in a .dicx file, or WC, as in LIWC's output")
    after = range(keys.index("wc") + 1, len(keys))
    added = {"itemid", "system", "response", "text"}  # a user may have moved these, or added other text
    own = [
        n
        for n in after
        if keys[n] not in added and not all(re.search(r"^\D+$", row[n]) for _, row in table.rows)
    ]
    given = [n for n, key in enumerate(keys) if n not in own and key != "wc"]
    lexicon.categories, lexicon.given = [table.columns[n] for n in own], [keys[n] for n in given]
    for row, cells in table.rows:
        lexicon.rated.append(
            ([str(cells[n]) for n in given], [_number(table, row, n, cells[n]) for n in own])
        )
