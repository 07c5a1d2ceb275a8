"""Turns a table, long or wide, into items with their references and responses."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cache, cached_property
from itertools import product

import orjson

from annotation.errors import InputError, listed, quoted
from annotation.files.spool import Spool
from annotation.files.table import JsonCell, Row, Table, header_key
from annotation.files.text import with_lf
from annotation.names import REFERENCE, clean_name, clean_system_name, name_key

ALIASES = {
    "item_id": ["item_id", "id", "item", "post_id", "dialogue_id", "conv_id", "sp_id"],
    "context": ["context", "post", "dialogue", "history", "seeker_post", "prompt", "input", "text"],
    "reference": ["reference", "references", "ref", "gold", "target", "true", "response_post", "reply"],
    "system": ["system", "model", "system_name", "method"],
    "response": ["response", "output", "generated", "prediction", "hypothesis"],
    "reply_id": ["reply_id", "rp_id"],
    "split": ["split"],
    "situation": ["situation"],
    "emotion": ["emotion"],
    "shown_as": ["shown_as"],  # an export of posts says so
}
OUTPUTS, METADATA, IGNORE = "outputs", "metadata", "ignore"  # roles that many columns can have
ROLES = [*ALIASES, OUTPUTS, METADATA, IGNORE]
ITEM_FIELDS = ("context", "situation", "emotion", "split")
ID_COLUMN = re.compile(r"(?:^|[\s_.\-])id$", re.IGNORECASE)
NOT_TEXT = re.compile(r"[\d\s.,:/+\-eE%TZ]*|true|false|n/?a|nan", re.IGNORECASE)
EMPTY = re.compile(r"\s*")
ROWS_AT_ONCE, PART_ITEMS = 100_000, 10_000  # a longer table is read in parts of so many items
WAITING_ROWS = 200  # in memory, of each part


@dataclass(slots=True)
class ParsedItem:
    key: str
    row: int
    fields: dict[str, str] = field(default_factory=dict)  # those of ITEM_FIELDS that have a value
    attributes: dict[str, str] = field(default_factory=dict)
    # (reply_id, text): details
    references: dict[tuple[str, str], dict[str, str]] = field(default_factory=dict)
    responses: dict[str, str] = field(default_factory=dict)
    details: dict[str, dict[str, str]] = field(default_factory=dict)  # by system


@dataclass(frozen=True)
class ParsedFile:
    table: Table
    roles: list[str]
    items: Sequence[ParsedItem]
    systems: list[str]  # without the reference
    has_references: bool
    with_paragraphs: int  # items
    detail_columns: list[str]  # the user's own that describe a response or a reference, not the item

    @property
    def all_systems(self) -> list[str]:
        return [REFERENCE] * self.has_references + self.systems

    @property
    def provenance(self) -> dict[str, str]:
        return {"file": self.table.name}

    def require_contexts(self, items: Sequence[ParsedItem], excused: bool) -> None:
        for item in items:
            if excused and not item.references and not any(item.responses.values()):
                raise self.table.error(item.row, f"item {quoted(item.key)} has no text at all")
            if excused:
                continue
            if "context" not in self.roles and self.table.by_line:
                raise InputError(
                    "Files with a line per item need context.txt beside them, or an existing dataset's name."
                )
            if "context" not in self.roles:
                raise self.table.missing(f"context, which the new item {quoted(item.key)} needs")
            if not item.fields.get("context", "").strip():
                raise self.table.error(item.row, f"item {quoted(item.key)} has no context")

    @cached_property
    def outputs_only(self) -> bool:
        """Responses beside their references, with no other column of words that could be the context."""
        blank = EMPTY if "context" in self.roles else NOT_TEXT
        rivals = ("context",) if "context" in self.roles else (METADATA, OUTPUTS)  # an export has it, empty
        others = [index for index, role in enumerate(self.roles) if role in rivals]
        return (
            {"reference", "response"} <= set(self.roles)
            and not self.table.by_line
            and all(blank.fullmatch(cells[index]) for _, cells in self.table.rows for index in others)
        )

    @property
    def likely_kind(self) -> str:
        """A guess, which the user can change: posts if the column says so or the texts have paragraphs."""
        if "shown_as" in self.roles and self.table.rows[0][1][self.roles.index("shown_as")] == "posts":
            return "posts"
        named = any(
            role == "context" and "post" in header_key(column)
            for column, role in zip(self.table.columns, self.roles, strict=True)
        )
        return "posts" if named or self.with_paragraphs > len(self.items) / 10 else "dialogues"


def column_roles(table: Table, chosen: Mapping[str, str]) -> list[str]:
    """Each column's role. In a file without system and response columns, other text columns are systems."""
    roles = table.roles(ALIASES, chosen)
    wide = not {"system", "response"} & set(roles.values())

    def is_text(index: int) -> bool:
        if ID_COLUMN.search(table.columns[index]):
            return False
        cells = (row[index] for _, row in table.rows)
        return any(not isinstance(cell, JsonCell) and not NOT_TEXT.fullmatch(cell) for cell in cells)

    return [
        roles.get(index) or (OUTPUTS if wide and is_text(index) else METADATA)
        for index in range(len(table.columns))
    ]


def parse_corpus(table: Table, chosen: Mapping[str, str]) -> ParsedFile:
    roles = column_roles(table, chosen)
    if "item_id" not in roles:
        raise table.missing("item_id")
    if "system" in roles and "response" not in roles:
        raise table.missing("response")
    if "response" in roles and "system" not in roles:
        kept = [
            header_key(c)
            for c, role in zip(table.columns, roles, strict=True)
            if role == METADATA and c not in chosen
        ]
        if get_close_matches("system", kept, cutoff=0.8):  # misspelt, rather than a file of one system
            raise table.missing("system")
    parts = _by_items(table, roles.index("item_id"))
    scopes = {index: _scope(parts, roles, index) for index, role in enumerate(roles) if role == METADATA}
    for name in (name for name in chosen if scopes.get(table.column(name)) == IGNORE):
        raise InputError(
            f"{table.name}: {quoted(name)} differs between rows of one response, so it cannot be kept."
        )
    roles = [IGNORE if scopes.get(index) == IGNORE else role for index, role in enumerate(roles)]
    items: dict[str, ParsedItem] = {}
    try:
        read_row = _row_reader(table, roles, scopes, items)
    except ValueError as error:
        raise table.error(table.header_row, str(error)) from None
    found, systems, references, paragraphs = Spool[ParsedItem](), dict[str, None](), False, 0
    for part in parts:
        part.read_rows(read_row)
        for item in items.values():
            found.append(item)
            systems.update(dict.fromkeys(item.responses))
            references |= bool(item.references)
            paragraphs += "\n\n" in item.fields.get("context", "")
        items.clear()
    details = [table.columns[index] for index, scope in scopes.items() if scope in ("system", "reference")]
    return ParsedFile(table, roles, found, list(systems), references, paragraphs, details)


def _by_items(table: Table, key: int) -> list[Table]:
    """Parts that each hold all the rows of their items, so that only one need be in memory at a time."""
    if len(table.rows) <= ROWS_AT_ONCE:
        return [table]
    part_of, parts = dict[str, int](), defaultdict[int, Spool[Row]](lambda: Spool(batch=WAITING_ROWS))
    for row in table.rows:
        parts[part_of.setdefault(row[1][key].strip(), len(part_of) // PART_ITEMS)].append(row)
    return [replace(table, rows=rows) for rows in parts.values()]


def _row_reader(
    table: Table, roles: list[str], scopes: Mapping[int, str], items: dict[str, ParsedItem]
) -> Callable[[int, Sequence[str]], None]:
    at = {role: index for index, role in enumerate(roles)}
    fields = [(role, at[role]) for role in ITEM_FIELDS if role in at]
    spellings: dict[str, str] = {}
    system_name = cache(lambda name: spellings.setdefault(name_key(name), clean_system_name(name)))
    # A response column without a system column is one system, named after the column.
    output_roles = {OUTPUTS} if "system" in at else {OUTPUTS, "response"}
    outputs = [(system_name(table.columns[i]), i) for i, role in enumerate(roles) if role in output_roles]
    per_item, per_response, per_reference = (
        [(clean_name(table.columns[index]), index) for index, scope in scopes.items() if scope == wanted]
        for wanted in ("item_id", "system", "reference")
    )

    def read_row(number: int, cells: Sequence[str]) -> None:
        key = cells[at["item_id"]].strip()
        if not key:
            raise ValueError("item_id is empty")
        item = items.get(key) or items.setdefault(key, ParsedItem(clean_name(key), number))
        for role, index in fields:
            if cells[index].strip():
                value = "\n".join(_texts(cells[index], role)) if role == "context" else cells[index].strip()
                if not same_field(role, item.fields.setdefault(role, value), value):
                    raise ValueError(f"item {quoted(key)} has another {role} than in row {item.row}")
        for name, index in per_item:
            if cells[index].strip():
                item.attributes[name] = str(cells[index].strip())
        reply_id = cells[at["reply_id"]].strip() if "reply_id" in at else ""
        if "reference" in at:
            for text in _texts(cells[at["reference"]], "reference"):
                _add(item, REFERENCE, text, reply_id)
                if per_reference and text.strip():
                    item.references[reply_id, text] = {
                        name: str(cells[index]) for name, index in per_reference
                    }
        for system, index in outputs:
            if item.responses.get(system, cells[index]) != cells[index]:
                raise ValueError(
                    f"the column {quoted(system)} was taken for one system's responses, but item "
                    f"{quoted(key)} has two. If it is something else, or another column names the systems, "
                    "say so in the preview or with --map"
                )
            _add(item, system, cells[index], reply_id)
        if "system" in at and (cells[at["system"]].strip() or cells[at["response"]].strip()):
            if not cells[at["system"]].strip():
                raise ValueError("it has a response, but system is empty")
            system = system_name(cells[at["system"]])
            _add(item, system, cells[at["response"]], reply_id)
            if per_response:
                item.details[system] = {name: str(cells[index]) for name, index in per_response}

    return read_row


def same_field(role: str, first: str, second: str) -> bool:
    """A context must match exactly, since offsets point into it."""
    return first == second or (role != "context" and name_key(first) == name_key(second))


def _scope(parts: Sequence[Table], roles: list[str], index: int) -> str:
    """What one of the user's own columns describes: the role whose value, within an item, fixes its value."""
    item = roles.index("item_id")
    scopes = [role for role in ("item_id", "system", "reference") if role in roles]
    # Empty cells count as values at first. Failing that, they may stand for the value in another row.
    for skip_empty, scope in product((False, True), scopes):
        if all(_is_fixed(part, (item, roles.index(scope)), index, skip_empty) for part in parts):
            return scope
    return IGNORE  # such as a row number


def _is_fixed(table: Table, by: tuple[int, int], index: int, skip_empty: bool) -> bool:
    first: dict[tuple[str, str], str] = {}
    values = (((cells[by[0]], cells[by[1]]), cells[index].strip()) for _, cells in table.rows)
    return all((skip_empty and not value) or first.setdefault(key, value) == value for key, value in values)


def _texts(cell: str, role: str) -> list[str]:
    """In JSON, a context may be a list of turns, and a reference a list of references."""
    if not isinstance(cell, JsonCell):
        return [cell]
    texts = orjson.loads(str(cell))
    if not isinstance(texts, list) or not all(isinstance(text, str) and "\0" not in text for text in texts):
        raise ValueError(f"{role} must be text or a list of texts")
    texts = [with_lf(text) for text in texts]
    return [turn.replace("\n", " ") for turn in texts] if role == "context" else texts


def _add(item: ParsedItem, system: str, text: str, reply_id: str) -> None:
    if isinstance(text, JsonCell):
        raise ValueError(f"the response of {quoted(system)} must be text, not a list or an object")
    if system == REFERENCE:
        if text.strip():
            if reply_id and any(key == reply_id and other != text for key, other in item.references):
                raise ValueError(f"reply_id {quoted(reply_id)} stands for two different references")
            item.references.setdefault((reply_id and clean_name(reply_id), text), {})
    elif (first := item.responses.setdefault(system, text)) != text:
        both = listed([first, text])
        raise ValueError(f"{quoted(system)} has two different responses to item {quoted(item.key)}: {both}")
