"""Chat-message lists, as OpenAI's and ShareGPT's formats have them, become a context and a reference."""

from itertools import groupby
from typing import Any

from annotation.errors import quoted
from annotation.files.cells import json_value
from annotation.files.table import Row, Table, header_key
from annotation.files.text import with_lf
from annotation.names import name_key

MESSAGE_COLUMNS = ["messages", "conversations", "conversation"]
IS_SPEAKER = {"user": True, "human": True, "assistant": False, "gpt": False, "model": False, "bot": False}
INSTRUCTIONS = ("system", "developer")


def _text(content: Any) -> str:
    parts = content if isinstance(content, list) else [content]
    texts = [part.get("text") if isinstance(part, dict) else part for part in parts]
    if not all(isinstance(text, str) and "\0" not in text for text in texts):
        raise ValueError("a message's content must be text")
    return with_lf(" ".join(map(str, texts)))


def _context_and_reference(cell: str) -> list[str]:
    messages, said = json_value(cell), []
    if not isinstance(messages, list) or not all(isinstance(message, dict) for message in messages):
        raise ValueError('it must be a list such as [{"role": "user", "content": "…"}]')
    for message in messages:
        role = name_key(str(message.get("role", message.get("from", ""))))
        if role in IS_SPEAKER:
            said.append((IS_SPEAKER[role], _text(message.get("content", message.get("value")))))
        elif role not in INSTRUCTIONS:
            raise ValueError(f"the role {quoted(role)} is not user, assistant or system")
    turns = [" ".join(text for _, text in own) for _, own in groupby(said, key=lambda one: one[0])]
    reference = turns.pop() if said and not said[-1][0] else ""
    if not turns:
        raise ValueError("no message is the user's")
    return ["\n".join(turn.replace("\n", " ").strip() or "…" for turn in turns), reference]


def from_messages(table: Table, ids: set[str]) -> Table:
    """A last message of the assistant's is the reference. Any other table comes back as it is."""
    keys, first = list(map(header_key, table.columns)), table.rows[0][1]
    found = (
        n
        for n, key in enumerate(keys)
        if key in MESSAGE_COLUMNS and "".join(first[n][:20].split())[:2] == "[{"
    )
    if "context" in keys or (at := next(found, None)) is None:
        return table
    numbered, rows = ids.isdisjoint(keys), list[Row]()
    for place, (number, cells) in enumerate(table.rows, 1):
        try:
            made = _context_and_reference(cells[at])
        except ValueError as error:
            raise table.error(number, f"{table.columns[at]}: {error}") from None
        rows.append((number, [*[str(place)] * numbered, *cells[:at], *cells[at + 1 :], *made]))
    columns = [*["item_id"] * numbered, *table.columns[:at], *table.columns[at + 1 :], "context", "reference"]
    if not any(cells[-1] for _, cells in rows):  # a column of the file's own may hold them
        columns, rows = columns[:-1], [(number, cells[:-1]) for number, cells in rows]
    return Table(table.name, columns, rows, table.header_row)
