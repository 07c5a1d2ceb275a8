"""Takes in causes that were marked elsewhere: as offsets, as tagged text, or as quotations."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from itertools import accumulate
from pathlib import Path

import orjson

from annotation.causes.marks import merged, parse_spans
from annotation.errors import InputError, counted, listed, quoted
from annotation.files.reading import read_table
from annotation.files.table import vocabulary
from annotation.models import Dataset, Response
from annotation.models.corpus import reply_id
from annotation.names import REFERENCE
from generation.models import ImportedCauses

WAYS = ("spans", "tagged", "quote")  # the first that a file has is read
ALIASES = {
    "item_id": ["item_id", "id", "item", "post_id", "sp_id"],
    "reply_id": ["reply_id", "rp_id"],
    "spans": ["spans"],
    "tagged": ["tagged"],
    "quote": ["quote", "cause_text"],
    "text": ["text", "context", "post"],
}
MARKED = re.compile(r"<\s*cause\s*>(.*?)<\s*/\s*cause\s*>", re.IGNORECASE | re.DOTALL)
STRAY_TAG = re.compile(r"<\s*/?\s*cause\s*>", re.IGNORECASE)


def import_causes(dataset: Dataset, name: str, path: Path, chosen: Mapping[str, str]) -> str:
    """All or nothing. Several rows of one pair add up. Returns what was done, in words."""
    table = read_table(path, vocabulary(ALIASES, chosen), name)
    roles = table.roles(ALIASES, chosen)
    way = next((way for way in WAYS if way in roles.values()), None)
    if way is None or "item_id" not in roles.values():
        raise table.missing("item_id" if way else "the causes: spans, tagged or quote")
    posts = {key: (pk, text) for pk, key, text in dataset.items.values_list("pk", "key", "context")}
    replies = defaultdict(list)
    references = Response.objects.filter(system__dataset=dataset, system__name=REFERENCE)
    for item, key, number in references.values_list("item", "key", "number"):
        replies[item].append(reply_id(key, number))
    found: dict[tuple[int, str], list[list[int]]] = defaultdict(list)
    for number, row in table.rows:
        cells = {role: str(row[index]) for index, role in roles.items()}
        key, reply = cells["item_id"].strip(), cells.get("reply_id", "").strip()
        try:
            if key not in posts:
                raise InputError(f"{quoted(dataset.name)} has no item {quoted(key)}")
            item, text = posts[key]
            reply = reply if reply in replies[item] else reply.removesuffix(".0")  # as pandas writes a number
            if reply and reply not in replies[item]:
                raise InputError(
                    f"item {quoted(key)} has no reply {quoted(reply)}, only {listed(replies[item])}"
                )
            if way == "spans" and cells.get("text", text).rstrip() != text.rstrip():
                raise InputError(
                    f"its text differs from that of item {quoted(key)}, so offsets would not hold"
                )
            found[item, reply] += READERS[way](text, cells[way]) if cells[way].strip() else []
        except InputError as error:
            raise table.error(number, str(error).rstrip(".")) from None
    if not any(found.values()):
        raise InputError(f"{table.name} marks no cause in its column for {way}.")
    rows = [ImportedCauses(item_id=i, reply_id=reply, spans=merged(own)) for (i, reply), own in found.items()]
    ImportedCauses.objects.bulk_create(
        rows, update_conflicts=True, update_fields=["spans"], unique_fields=["item", "reply_id"]
    )
    return f"Imported the causes of {counted(len({item for item, _ in found}), 'post')}."


def _from_offsets(text: str, cell: str) -> list[list[int]]:
    try:
        return parse_spans(text, orjson.loads(cell))
    except orjson.JSONDecodeError:
        raise InputError(f"spans must be like [[0, 41], [88, 120]], not {quoted(cell)}") from None


def _bare(text: str) -> str:
    """Without white space, and with accents apart from their letters: files rarely keep either as it was."""
    return unicodedata.normalize("NFD", "".join(text.split()))


def _places(text: str) -> tuple[str, list[int]]:
    """The bare text, and the offset that each of its characters came from."""
    return _bare(text), [n for n, character in enumerate(text) for _ in _bare(character)]


def _from_tags(text: str, cell: str) -> list[list[int]]:
    parts, (bare, places) = MARKED.split(cell), _places(text)
    if any(map(STRAY_TAG.search, parts)):
        raise InputError("a <cause> tag lacks its partner")
    # This site's own export escapes what looks like a tag.
    for own in (parts, [re.sub("&(lt|amp);", lambda m: "<" if m[1] == "lt" else "&", one) for one in parts]):
        pieces = list(map(_bare, own))
        if "".join(pieces) == bare:
            ends = list(accumulate(map(len, pieces)))
            return [
                [places[a], places[b - 1] + 1] for a, b in zip(ends[::2], ends[1::2], strict=False) if a < b
            ]
    raise InputError("without its tags, the text is not that of the item")


def _from_quote(text: str, cell: str) -> list[list[int]]:
    (bare, places), words = _places(text), _bare(cell)
    found = [match.span() for match in re.finditer(re.escape(words), bare, re.IGNORECASE)]
    if len(found) != 1:
        where = "more than once in the post; give spans or tagged text" if found else "not in the post"
        raise InputError(f"the quote {quoted(cell.strip())} is {where}")
    return [[places[start], places[end - 1] + 1] for start, end in found]


READERS = {"spans": _from_offsets, "tagged": _from_tags, "quote": _from_quote}
