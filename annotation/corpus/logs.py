"""Output logs such as MoEL's and MIME's: a block of `Label: text` lines for each item."""

import ast
import re
import warnings

from annotation.errors import quoted
from annotation.files.building import MAX_CELL
from annotation.files.records import from_records
from annotation.files.table import Table, row_error
from annotation.files.text import lines_of

LABELLED = re.compile(r"(\w[\w+\- ]{0,40}):(.*)")
CONTEXT = re.compile(r"(?:\A|[\r\n])context: ?\[", re.IGNORECASE)
FLAT_LIST = re.compile(r"""\[(?:\s*+u?(?:'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+")\s*+,?)*+\s*+\]""")
RULE = re.compile(r"[\s\-=*_]*")


def is_log(text: str) -> bool:
    return bool(CONTEXT.search(text, 0, 20_000))


def _turns(name: str, number: int, literal: str) -> list[str]:
    if len(literal) > MAX_CELL:
        raise row_error(name, number, f"Context has {len(literal):,} characters; the limit is {MAX_CELL:,}")
    try:
        if not FLAT_LIST.fullmatch(literal):  # so that Python's parser never meets nesting
            raise ValueError
        with warnings.catch_warnings(action="ignore"):  # about escapes such as \m
            turns = ast.literal_eval(literal)
        "".join(turns).encode()  # an escape can name half of a character
    except ValueError, SyntaxError:
        cause = "Context must be a list of turns in quotes, with no nesting, such as ['Hi.', 'Hello.']"
        raise row_error(name, number, cause) from None
    return list(turns)


def read_log(name: str, text: str) -> Table:
    """Items are numbered from 1. What follows a tab on the emotion's line is left out."""
    blocks: list[tuple[int, dict[str, object]]] = []
    within = False
    for number, line in enumerate(lines_of(text), 1):
        if RULE.fullmatch(line):
            within = False
        elif match := LABELLED.match(line):
            label, value = match[1].strip(), match[2].strip()
            if not within or label in blocks[-1][1]:
                blocks.append((number, {"item_id": str(len(blocks) + 1)}))
            within, key = True, label.casefold()
            value = value.partition("\t")[0] if key == "emotion" else value
            blocks[-1][1][label] = _turns(name, number, value) if key == "context" else value
        elif blocks:  # above the first block are comments and scores
            raise row_error(name, number, f"{quoted(line.strip())} has no label, such as Context:")
    for number, block in blocks:
        if odd := sorted(block.keys() ^ blocks[0][1].keys()):
            raise row_error(name, number, f"this block and the first differ in having {quoted(odd[0])}")
    return from_records(name, blocks)
