"""Whole dialogues, as EmpatheticDialogues has them, become one item for each of the listener's turns."""

from collections import defaultdict
from collections.abc import Iterator

import orjson

from annotation.corpus.splits import split_in_name
from annotation.errors import quoted
from annotation.files.delimited import ESCAPED_COMMA
from annotation.files.table import JsonCell, Row, Table, header_key

UTTERANCE_COLUMNS = ["conv_id", "utterance_idx", "utterance", "utterances"]
ITEM_COLUMNS = ["item_id", "context", "reference", "emotion", "situation", "split"]
ABOUT = {"emotion": ["emotion", "context"], "situation": ["situation", "prompt"], "split": ["split"]}
SEPARATOR = "#"  # between a conversation's id and a turn's number


def conversation_of(key: str) -> str:
    return key.rpartition(SEPARATOR)[0] or key


def as_items(table: Table) -> Table:
    """Any other table comes back as it is."""
    keys = set(map(header_key, table.columns))
    if "convid" not in keys or not ({"utteranceidx", "utterance"} <= keys or "utterances" in keys):
        return table
    at = {role: index for index, role in table.roles(ABOUT, {}).items()}
    dialogues: dict[str, dict[int, tuple[Row, str]]] = defaultdict(dict)
    for row, conversation, number, text in _turns(table, "utterances" in keys):
        if dialogues[conversation].setdefault(number, (row, text))[1] != text:
            raise table.error(
                row[0], f"turn {number} of {quoted(conversation)} has another text in an earlier row"
            )
    rows: list[Row] = []
    for conversation, turns in dialogues.items():
        texts: list[str] = []
        for expected, (number, ((line, cells), text)) in enumerate(sorted(turns.items()), 1):
            if number != expected:
                raise table.error(line, f"{quoted(conversation)} has a turn {number}, but no turn {expected}")
            if number % 2 == 0:
                about = {role: _plain(cells[index]) for role, index in at.items()}
                split = about.get("split") or split_in_name(table.name)
                own = [f"{conversation}{SEPARATOR}{number}", "\n".join(texts), text]
                rows.append((line, [*own, about.get("emotion", ""), about.get("situation", ""), split]))
            texts.append(text or "…")  # a blank line would swap the speakers
    if not rows:
        raise table.error(table.header_row, "no dialogue has a second turn, so there is nothing to reply to")
    return Table(table.name, ITEM_COLUMNS, rows, table.header_row)


def _plain(text: str) -> str:
    return text.replace(ESCAPED_COMMA, ",").replace("\n", " ").strip()


def _turns(table: Table, as_lists: bool) -> Iterator[tuple[Row, str, int, str]]:
    conversation, words = table.column("conv_id"), table.column("utterances" if as_lists else "utterance")
    place = 0 if as_lists else table.column("utterance_idx")
    for row in table.rows:
        line, cells = row
        if as_lists:
            texts = orjson.loads(str(cells[words])) if isinstance(cells[words], JsonCell) else None
            if not isinstance(texts, list) or not all(isinstance(t, str) and "\0" not in t for t in texts):
                raise table.error(line, "utterances must be a JSON list of texts")
            turns = list(enumerate(texts, 1))
        elif (number := cells[place].strip().removesuffix(".0")).isdecimal():
            turns = [(int(number), cells[words])]
        else:
            raise table.error(line, f"utterance_idx {quoted(number)} is not a turn's number")
        yield from ((row, cells[conversation].strip(), n, _plain(text)) for n, text in turns)
