"""Finds the items that a selection describes, and saves them as samples."""

from collections.abc import Iterable, Sequence

from django.db import IntegrityError, transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from annotation.bulk import in_parts, insert_rows
from annotation.corpus.filters import ALL_SPLITS, Selection, draw_rank
from annotation.errors import InputError, counted, listed, quoted
from annotation.models import Attribute, Dataset, Item, Response, Sample
from annotation.names import required_name

BUILT_IN_COLUMNS = {"item_id": "key", "emotion": "emotion", "situation": "situation", "split": "split"}


def splits(dataset: Dataset) -> list[str]:
    return sorted(dataset.items.exclude(split="").values_list("split", flat=True).distinct())


def attribute_names(dataset: Dataset) -> list[str]:
    return sorted(Attribute.objects.filter(item__dataset=dataset).values_list("name", flat=True).distinct())


def system_ids(dataset: Dataset, names: Iterable[str]) -> dict[str, int]:
    known = dataset.system_ids()
    if unknown := [name for name in names if name not in known]:
        raise InputError(f"{quoted(dataset.name)} has no system {listed(unknown)}. It has {listed(known)}.")
    return {name: known[name] for name in names}


def matching(dataset: Dataset, selection: Selection) -> QuerySet[Item]:
    """The items in the saved sample that pass the filter, before any draw."""
    items, wanted = dataset.items.all(), selection.filter
    if selection.sample:
        sample = dataset.samples.filter(name=selection.sample).first()
        if sample is None:
            known = listed(dataset.samples.values_list("name", flat=True))
            raise InputError(f"There is no sample {quoted(selection.sample)}. Saved samples: {known}.")
        items = items.filter(samples=sample)
    if wanted.split and wanted.split != ALL_SPLITS:
        items = items.filter(split__iexact=wanted.split)
    if wanted.turns:
        multi = Q(lines__gt=1, dataset__kind=Dataset.Kind.DIALOGUES)
        items = items.filter(multi if wanted.turns == "multi" else ~multi)
    for column, value in wanted.where.items():
        if column in BUILT_IN_COLUMNS:
            items = items.filter(**{BUILT_IN_COLUMNS[column]: value})
        elif column in (names := attribute_names(dataset)):
            items = items.filter(attributes__name=column, attributes__value=value)
        else:
            raise InputError(f"No column {quoted(column)}. Filter on {listed([*BUILT_IN_COLUMNS, *names])}.")
    if words := wanted.search:
        replies = Response.objects.filter(item=OuterRef("pk"), system__ready=True, text__icontains=words)
        items = items.filter(Q(context__icontains=words) | Q(key__icontains=words) | Exists(replies))
    return items


def answered_by(items: QuerySet[Item], systems: Iterable[int]) -> QuerySet[Item]:
    for system in systems:
        items = items.filter(Exists(Response.objects.filter(item=OuterRef("pk"), system=system)))
    return items


def field_of(items: Sequence[int], name: str) -> list[str]:
    """Of the items with these ids, in no set order."""
    return [
        one
        for part in in_parts(items)
        for one in Item.objects.filter(pk__in=part).values_list(name, flat=True)
    ]


def eligible(dataset: Dataset, selection: Selection, systems: Iterable[str]) -> QuerySet[Item]:
    """Those that a study of these systems draws from."""
    return answered_by(matching(dataset, selection), system_ids(dataset, list(systems)).values())


def select_items(dataset: Dataset, selection: Selection, systems: Iterable[str] = ()) -> list[int]:
    """The ids of the selected items, in drawn order. Only items that all `systems` answered are drawn."""
    found = eligible(dataset, selection, needed := list(systems)).values_list("pk", "key")
    ids = [pk for pk, _ in sorted(found, key=lambda item: draw_rank(selection.seed, item[1]))]
    if len(ids) < (selection.items or 1):
        pool = selection.model_copy(update={"items": None}).describe()
        having = f", with a response from each of {listed(needed)}" if needed else ""
        asked = f", fewer than the {selection.items:,} asked for" if selection.items else ""
        raise InputError(f"{quoted(dataset.name)} has {counted(len(ids), 'item')} ({pool}{having}){asked}.")
    return ids[: selection.items]


def save_sample(dataset: Dataset, name: str, selection: Selection, ids: Sequence[int] = ()) -> Sample:
    """Give `ids` if they were drawn already."""
    name = required_name(name, "Sample")
    ids = ids or select_items(dataset, selection)
    try:
        with transaction.atomic():
            sample = dataset.samples.create(name=name, description=selection.describe())
            insert_rows(Sample.items.through, ["sample_id", "item_id"], ((sample.pk, pk) for pk in ids))
    except IntegrityError:
        raise InputError(f"There is already a sample called {quoted(name)}.") from None
    return sample
