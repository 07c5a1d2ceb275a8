"""Stores a parsed file, all or nothing."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import Max
from django.utils import timezone

from annotation.bulk import as_json, insert_rows
from annotation.corpus.parsing import ITEM_FIELDS, ParsedFile, ParsedItem, same_field
from annotation.corpus.turns import text_lines
from annotation.errors import InputError, counted, quoted
from annotation.models import Attribute, Dataset, Item, Project, Response, System
from annotation.names import REFERENCE, required_name

BATCH = 1000  # items per transaction: SQLite has one writer, and raters need their turn
ABANDONED_AFTER = timedelta(days=1)


@dataclass(frozen=True)
class Imported:
    dataset: Dataset
    items: int
    responses: int

    @property
    def summary(self) -> str:
        name = quoted(self.dataset.name)
        if not self.items and not self.responses:
            return f"Nothing was added: {name} already has everything in this file."
        added = f"Added {counted(self.items, 'item')} and {counted(self.responses, 'response')} to {name}."
        return (
            added if self.dataset.has_contexts else f"{added} It has no contexts, so it is for scoring only."
        )


def import_corpus(project: Project, name: str, parsed: ParsedFile, kind: str = "") -> Imported:
    """Create the dataset, or add what it lacks. What is already stored is never changed."""
    name = required_name(name, "Dataset")
    if existing := project.datasets.filter(name=name, ready=True).first():
        return _extend(existing, parsed)
    items = list(parsed.items.values())
    _require_contexts(parsed, items, parsed.outputs_only)
    project.datasets.filter(ready=False, studies=None, created__lt=timezone.now() - ABANDONED_AFTER).delete()
    dataset = Dataset.objects.create(project=project, name=name, kind=kind or parsed.likely_kind)
    try:
        systems = _systems(dataset, parsed)
        responses = 0
        for start in range(0, len(items), BATCH):
            with transaction.atomic():
                responses += insert_new(dataset, items[start : start + BATCH], systems)
        dataset.ready = True
        with transaction.atomic():
            dataset.save(update_fields=["ready"])
    except BaseException as error:
        dataset.delete()
        if isinstance(error, IntegrityError) and project.datasets.filter(name=name, ready=True).exists():
            return import_corpus(project, name, parsed)  # another import took the name meanwhile
        raise
    return Imported(dataset, len(items), responses)


def insert_new(dataset: Dataset, items: Sequence[ParsedItem], systems: Mapping[str, int]) -> int:
    """Returns the number of responses."""
    return _insert_responses(items, _insert_items(dataset, items), systems, {})


def _require_contexts(parsed: ParsedFile, items: Sequence[ParsedItem], excused: bool) -> None:
    for item in items:
        if excused and not item.references and not any(item.responses.values()):
            raise parsed.table.error(item.row, f"item {quoted(item.key)} has no text at all")
        if excused:
            continue
        if "context" not in parsed.roles and parsed.table.by_line:
            raise InputError(
                "Files with a line per item need context.txt beside them, or an existing dataset's name."
            )
        if "context" not in parsed.roles:
            raise parsed.table.missing(f"context, which the new item {quoted(item.key)} needs")
        if not item.fields.get("context", "").strip():
            raise parsed.table.error(item.row, f"item {quoted(item.key)} has no context")


@transaction.atomic
def _extend(dataset: Dataset, parsed: ParsedFile) -> Imported:
    dataset = Dataset.objects.select_for_update(no_key=True).get(pk=dataset.pk)
    stored = {row["key"]: row for row in dataset.items.order_by("pk").values("id", "key", *ITEM_FIELDS)}
    if parsed.table.by_line:
        if len(parsed.items) != len(stored):
            has = f"{quoted(dataset.name)} has {counted(len(stored), 'item')}"
            raise InputError(f"{parsed.table.name} has {counted(len(parsed.items), 'line')}, but {has}.")
        in_order = zip(stored, parsed.items.values(), strict=True)
        parsed = replace(parsed, items={key: replace(item, key=key) for key, item in in_order})
    new = [item for item in parsed.items.values() if item.key not in stored]
    _require_contexts(parsed, new, parsed.outputs_only and not dataset.has_contexts)
    for item in (item for item in parsed.items.values() if item.key in stored):
        for role, value in item.fields.items():
            if not stored[item.key][role]:
                lines = {"lines": len(text_lines(value))} if role == "context" else {}
                dataset.items.filter(key=item.key).update(**{role: value}, **lines)
            elif not same_field(role, stored[item.key][role], value):
                cause = f"item {quoted(item.key)} has another {role} in {quoted(dataset.name)}"
                raise parsed.table.error(item.row, f"{cause}. Import the file as a new dataset")

    systems = _systems(dataset, parsed)
    texts: dict[tuple[str, int], list[str]] = defaultdict(list)
    responses = Response.objects.filter(system__in=systems.values())
    for key, system, text in responses.values_list("item__key", "system", "text").iterator():
        texts[key, system].append(text)
    additions = []
    for item in parsed.items.values():
        for name, text in item.responses.items():
            if texts.get((item.key, systems[name]), [text]) != [text]:
                cause = f"{quoted(name)} already has another response to item {quoted(item.key)}"
                raise parsed.table.error(item.row, f"{cause}. Give the new outputs a new system name")
        known = texts.get((item.key, systems.get(REFERENCE, 0)), [])
        references = {reply: details for reply, details in item.references.items() if reply[1] not in known}
        fresh = {
            name: text for name, text in item.responses.items() if (item.key, systems[name]) not in texts
        }
        additions.append(replace(item, references=references, responses=fresh))

    ids = {key: row["id"] for key, row in stored.items()} | _insert_items(dataset, new)
    Attribute.objects.bulk_create(
        (
            Attribute(item_id=ids[item.key], name=name, value=value)
            for item in parsed.items.values()
            if item.key in stored
            for name, value in item.attributes.items()
        ),
        ignore_conflicts=True,
    )
    counts = {key: len(found) for (key, system), found in texts.items() if system == systems.get(REFERENCE)}
    return Imported(dataset, len(new), _insert_responses(additions, ids, systems, counts))


def _systems(dataset: Dataset, parsed: ParsedFile) -> dict[str, int]:
    names = [REFERENCE] if any(item.references for item in parsed.items.values()) else []
    ids = {}
    for name in names + parsed.systems:
        defaults = {"name": name, "provenance": {"file": parsed.table.name}}
        system, _ = System.objects.get_or_create(dataset=dataset, name__iexact=name, defaults=defaults)
        if not system.ready:
            raise InputError(f"The system name {quoted(name)} belongs to an unfinished generation run.")
        ids[name] = system.pk
    dataset.detail_columns = list(dict.fromkeys([*dataset.detail_columns, *parsed.detail_columns]))
    dataset.save(update_fields=["detail_columns"])
    return ids


def _insert_items(dataset: Dataset, items: Sequence[ParsedItem]) -> dict[str, int]:
    last = dataset.items.aggregate(last=Max("pk", default=0))["last"]
    insert_rows(
        Item,
        ["dataset_id", "key", "lines", *ITEM_FIELDS],
        (
            (
                dataset.pk,
                item.key,
                len(text_lines(item.fields.get("context", ""))),
                *(item.fields.get(name, "") for name in ITEM_FIELDS),
            )
            for item in items
        ),
    )
    ids = dict(dataset.items.filter(pk__gt=last).values_list("key", "pk"))
    attributes = ((ids[item.key], *pair) for item in items for pair in item.attributes.items())
    insert_rows(Attribute, ["item_id", "name", "value"], attributes)
    return ids


def _insert_responses(
    items: Sequence[ParsedItem],
    ids: Mapping[str, int],
    systems: Mapping[str, int],
    stored_references: Mapping[str, int],
) -> int:
    def rows() -> Iterator[tuple[Any, ...]]:
        for item in items:
            for number, reply in enumerate(item.references, stored_references.get(item.key, 0)):
                details = item.references[reply] or item.details.get(REFERENCE, {})
                yield ids[item.key], systems[REFERENCE], number, *reply, as_json(details)
            for name, text in item.responses.items():
                yield ids[item.key], systems[name], 0, "", text, as_json(item.details.get(name, {}))

    insert_rows(Response, ["item_id", "system_id", "number", "key", "text", "details"], rows())
    return sum(len(item.references) + len(item.responses) for item in items)
