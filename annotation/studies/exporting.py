"""A study as the tidy table of judgments. Dashboards are computed from these same rows."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import orjson
from django.db.models import Case, F, IntegerField, Q, QuerySet, TextField, Value, When
from django.db.models.functions import Cast, Length

from annotation.bulk import batched, json_text
from annotation.corpus.columns import OF_ITEM, item_column
from annotation.documents import Json
from annotation.files.writing import Export
from annotation.models import Judgment, Response, Study, Unit
from annotation.models.corpus import reply_id
from annotation.protocols import get_protocol
from annotation.protocols.base import Screen, Source
from annotation.studies.spec import LOOKS

# The columns that follow a protocol's own, and where those that are stored come from.
STORED: dict[str, Any] = {
    "seconds": F("seconds"),
    "revision": F("revision"),
    "answered_at": Cast("created", TextField()),  # both databases write it as ISO, in UTC
    "simulated": Cast("assignment__rater__simulated", IntegerField()),
    "round": F("assignment__unit__round__number"),
    "guidelines": F("guidelines"),
    "assisted": Cast("assisted", IntegerField()),
    "counted": Case(When(assignment__seat=None, then=0), default=1),
    "platform_id": F("assignment__rater__platform_id"),
}


def export_study(
    study: Study,
    everything: bool = False,
    platform_ids: bool = False,
    items: Sequence[str] | None = None,
    with_excluded: bool = False,
    columns: Sequence[str] = (),
) -> Export:
    """Each rater's current answers. `everything` adds those that do not count, marked `counted` = 0.

    `with_excluded` adds excluded raters' answers as if they counted. `columns` are the items' own.
    """
    spec = study.spec
    protocol = get_protocol(spec.protocol)
    judgments = Judgment.objects.filter(
        assignment__unit__in=_units(study, items), revision=F("assignment__revision")
    )
    if not everything:
        excluded = ~Q(assignment__rater__exclusion="") if with_excluded else Q()
        judgments = judgments.filter(Q(assignment__seat__isnull=False) | excluded)
    added = ["seconds", "revision", "answered_at", "simulated"]
    added += ["round", "guidelines", "assisted"] if spec.protocol == "cause" else ["raters_per_item"]
    added += ["ended_at_look"] * (spec.stopping == "looks")
    added += ["counted"] * everything + ["platform_id"] * platform_ids
    fixed = {"raters_per_item": spec.raters_per_item or None, "ended_at_look": study.stopped_at or LOOKS}
    if study.imported and not study.imported["dated"]:
        fixed["answered_at"] = None
    by_item = ("assignment__unit__item", "assignment__unit__number", "assignment__rater")
    answers = judgments.order_by(*(["assignment"] if study.imported else by_item)).values_list(
        *("assignment__unit", "assignment__rater__name"),
        *(json_text("assignment__shown"), json_text("answer")),
        *(Value(fixed[name], IntegerField()) if name in fixed else STORED[name] for name in added),
    )
    when, of_items = added.index("answered_at"), [item_column(study.dataset, name) for name in columns]

    def rows() -> Iterator[tuple[Any, ...]]:
        for part in batched(answers.iterator()):
            screens, sources = _screens({unit for unit, *_ in part}, spec.protocol == "cause")
            for unit, rater, shown, stored, *rest in part:
                key, context, detail = screens[unit]
                rest[when] = rest[when] and f"{rest[when][:10]}T{rest[when][11:19]}+00:00"
                rest += (column.get(key, "") for column in of_items)
                answer, screen = orjson.loads(stored), Screen(context, orjson.loads(shown), detail)
                # Imported scores and choices are kept as their rows, since they fit no screen of ours.
                for row in answer.get("rows") or protocol.rows(spec, screen, answer, sources):
                    yield key, rater, *row, *rest

    return Export(
        ["item_id", "rater", *protocol.columns, *added, *(OF_ITEM + name for name in columns)], rows()
    )


def _units(study: Study, items: Sequence[str] | None) -> QuerySet[Unit] | list[int]:
    if items is None:
        return study.units.all()
    # Asked for the study too, SQLite would go through all its units.
    own = Unit.objects.filter(item__in=study.dataset.items.filter(key__in=items))
    return [pk for pk, of in own.values_list("pk", "study") if of == study.pk]


def _screens(
    units: Collection[int], with_text: bool
) -> tuple[dict[int, tuple[str, str, Json]], dict[int, Source]]:
    """Each unit's item id, context and detail; and where each of their responses came from."""
    own = Unit.objects.filter(pk__in=units)
    found = own.values_list(
        "pk", "item__key", "item__context" if with_text else Value(""), json_text("detail")
    )
    responses = Response.objects.filter(item__in=own.values("item"))
    described = responses.values_list("pk", "system__name", "key", "number", Length("text"))
    return (
        {pk: (key, context, orjson.loads(detail)) for pk, key, context, detail in found},
        {pk: Source(system, reply_id(key, n), length) for pk, system, key, n, length in described},
    )
