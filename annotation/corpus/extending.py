"""Adds to a stored dataset what a file has and it lacks, all or nothing."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from django.db import transaction
from django.utils import timezone

from annotation.bulk import batched
from annotation.corpus.parsing import ITEM_FIELDS, ParsedFile, ParsedItem, same_field
from annotation.corpus.storing import ABANDONED_AFTER, BATCH, insert_items, insert_responses, keep_columns
from annotation.corpus.turns import text_lines
from annotation.errors import InputError, counted, quoted
from annotation.files.spool import Spool
from annotation.models import Attribute, Dataset, Item, Response, System
from annotation.models.projects import new_token
from annotation.names import REFERENCE
from annotation.pacing import in_turns


@dataclass(frozen=True)
class Lack:
    """The parts of an item that are not stored."""

    parts: ParsedItem
    pk: int | None  # None for a new item
    references: int = 0  # that are stored

    def is_within(self, systems: Mapping[str, int]) -> bool:
        """Whether it is only responses of these systems."""
        parts = self.parts
        named = {*parts.responses, *[REFERENCE] * bool(parts.references)}
        return bool(self.pk) and not parts.fields and not parts.attributes and named <= systems.keys()


def extend(dataset: Dataset, parsed: ParsedFile) -> tuple[int, int]:
    """Returns how many items and responses it added.

    New systems' responses to stored items, the usual case, are written in turns while they are hidden.
    All else is written in the one transaction that then shows them.
    """
    items, responses, later = 0, 0, Spool[ParsedItem]()
    with _hidden_systems(dataset, parsed) as hidden:
        systems = (known := _known_systems(dataset, parsed)) | hidden
        for batch in in_turns(_with_keys(dataset, parsed), BATCH):
            lacks = _lacks(dataset, parsed, batch, known)
            for item in (item for item, lack in zip(batch, lacks, strict=True) if not lack.is_within(hidden)):
                later.append(item)
            with transaction.atomic():
                responses += _add(dataset, [lack for lack in lacks if lack.is_within(hidden)], systems)
        with transaction.atomic():
            dataset = Dataset.objects.select_for_update(no_key=True).get(pk=dataset.pk)
            for name in _known_systems(dataset, parsed).keys() & hidden.keys():
                raise InputError(f"A system {quoted(name)} was added meanwhile. Import the file again.")
            for batch in batched(later, BATCH):
                lacks = _lacks(dataset, parsed, batch, known)
                items += sum(lack.pk is None for lack in lacks)
                responses += _add(dataset, lacks, systems)
            for name, pk in hidden.items():
                System.objects.filter(pk=pk).update(name=name, ready=True, provenance=parsed.provenance)
            keep_columns(dataset, parsed)
    return items, responses


def _known_systems(dataset: Dataset, parsed: ParsedFile) -> dict[str, int]:
    known = {}
    for name in parsed.all_systems:
        if system := dataset.systems.filter(name__iexact=name).first():
            if not system.ready:
                raise InputError(f"The system name {quoted(name)} belongs to an unfinished generation run.")
            known[name] = system.pk
    return known


@contextmanager
def _hidden_systems(dataset: Dataset, parsed: ParsedFile) -> Iterator[dict[str, int]]:
    """One for each that the dataset lacks, under a name that blocks no other import if this one is killed."""
    now, unfinished = timezone.now(), dataset.systems.filter(ready=False)
    unfinished.filter(provenance__begun__lt=(now - ABANDONED_AFTER).timestamp()).delete()
    known, mark = _known_systems(dataset, parsed), {"ready": False, "provenance": {"begun": now.timestamp()}}
    new = (name for name in parsed.all_systems if name not in known)
    hidden = {name: dataset.systems.create(name=new_token(), **mark).pk for name in new}
    try:
        yield hidden
    except BaseException:
        unfinished.filter(pk__in=hidden.values()).delete()
        raise


def _with_keys(dataset: Dataset, parsed: ParsedFile) -> Iterator[ParsedItem]:
    """Lines of a file go with the dataset's items in order."""
    if not parsed.table.by_line:
        return iter(parsed.items)
    keys = list(dataset.items.order_by("pk").values_list("key", flat=True))
    if len(parsed.items) != len(keys):
        has = f"{quoted(dataset.name)} has {counted(len(keys), 'item')}"
        raise InputError(f"{parsed.table.name} has {counted(len(parsed.items), 'line')}, but {has}.")
    return (replace(item, key=key) for key, item in zip(keys, parsed.items, strict=True))


def _lacks(
    dataset: Dataset, parsed: ParsedFile, items: Sequence[ParsedItem], systems: Mapping[str, int]
) -> list[Lack]:
    """One for each item. Raises InputError where the file contradicts what `systems` or the items hold."""
    found = dataset.items.filter(key__in=[item.key for item in items]).values("id", "key", *ITEM_FIELDS)
    stored, ids = {row["key"]: row for row in found}, [row["id"] for row in found]
    if new := [item for item in items if item.key not in stored]:
        parsed.require_contexts(new, parsed.outputs_only and not dataset.has_contexts)
    attributes = set(Attribute.objects.filter(item__in=ids).values_list("item", "name"))
    texts: dict[tuple[int, int], list[str]] = defaultdict(list)
    for pk, system, text in Response.objects.filter(item__in=ids, system__in=systems.values()).values_list(
        "item", "system", "text"
    ):
        texts[pk, system].append(text)

    def lack(item: ParsedItem) -> Lack:
        if (row := stored.get(item.key)) is None:
            return Lack(item, None)
        for role, value in item.fields.items():
            if row[role] and not same_field(role, row[role], value):
                cause = f"item {quoted(item.key)} has another {role} in {quoted(dataset.name)}"
                raise parsed.table.error(item.row, f"{cause}. Import the file as a new dataset")
        pk = row["id"]
        for name, text in item.responses.items():
            if texts.get((pk, systems.get(name, 0)), [text]) != [text]:
                cause = f"{quoted(name)} already has another response to item {quoted(item.key)}"
                raise parsed.table.error(item.row, f"{cause}. Give the new outputs a new system name")
        known = texts.get((pk, systems.get(REFERENCE, 0)), [])
        parts = replace(
            item,
            fields={role: value for role, value in item.fields.items() if not row[role]},
            attributes={
                name: value for name, value in item.attributes.items() if (pk, name) not in attributes
            },
            references={
                reply: details for reply, details in item.references.items() if reply[1] not in known
            },
            responses={
                name: text for name, text in item.responses.items() if (pk, systems.get(name, 0)) not in texts
            },
        )
        return Lack(parts, pk, len(known))

    return list(map(lack, items))


def _add(dataset: Dataset, lacks: Sequence[Lack], systems: Mapping[str, int]) -> int:
    """Returns the number of responses."""
    stored = {lack.pk: lack.parts for lack in lacks if lack.pk}
    for pk, fields in ((pk, parts.fields) for pk, parts in stored.items() if parts.fields):
        lines = {"lines": len(text_lines(fields["context"]))} if "context" in fields else {}
        Item.objects.filter(pk=pk).update(**fields, **lines)
    Attribute.objects.bulk_create(
        Attribute(item_id=pk, name=name, value=value)
        for pk, parts in stored.items()
        for name, value in parts.attributes.items()
    )
    ids = {parts.key: pk for pk, parts in stored.items()}
    if new := [lack.parts for lack in lacks if not lack.pk]:
        ids |= insert_items(dataset, new)
    counts = {lack.parts.key: lack.references for lack in lacks}
    return insert_responses([lack.parts for lack in lacks], ids, systems, counts)
