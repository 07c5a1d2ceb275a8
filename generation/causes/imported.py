"""Takes in causes that were marked elsewhere: as offsets, as tagged text, or as quotations."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from annotation.causes.marks import merged
from annotation.causes.written import READERS
from annotation.errors import InputError, counted, listed, quoted
from annotation.files.reading import read_table
from annotation.files.table import vocabulary
from annotation.models import Dataset, Response
from annotation.models.corpus import reply_id
from annotation.names import REFERENCE
from generation.models import ImportedCauses

ALIASES = {
    "item_id": ["item_id", "id", "item", "post_id", "sp_id"],
    "reply_id": ["reply_id", "rp_id"],
    "spans": ["spans"],
    "tagged": ["tagged"],
    "quote": ["quote", "cause_text"],
    "text": ["text", "context", "post"],
}


def import_causes(dataset: Dataset, name: str, path: Path, chosen: Mapping[str, str]) -> str:
    """All or nothing. Several rows of one pair add up. Returns what was done, in words."""
    table = read_table(path, vocabulary(ALIASES, chosen), name)
    roles = table.roles(ALIASES, chosen)
    way = next((way for way in READERS if way in roles.values()), None)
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
