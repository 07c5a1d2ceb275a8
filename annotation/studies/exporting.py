"""A study as the tidy table of judgments. Dashboards are computed from these same rows."""

from collections.abc import Iterator, Sequence
from typing import Any

from django.db.models import F

from annotation.files.writing import Export
from annotation.models import Judgment, Response, Study
from annotation.models.corpus import reply_id
from annotation.protocols import get_protocol
from annotation.protocols.base import Screen, Source


def export_study(
    study: Study, everything: bool = False, platform_ids: bool = False, items: Sequence[str] | None = None
) -> Export:
    """Each rater's current answers. `everything` adds those that do not count, marked `counted` = 0."""
    spec = study.spec
    protocol = get_protocol(spec.protocol)
    units = study.units.all() if items is None else study.units.filter(item__key__in=items)
    judgments = Judgment.objects.filter(assignment__unit__in=units, revision=F("assignment__revision"))
    if not everything:
        judgments = judgments.filter(assignment__seat__isnull=False)
    found = judgments.order_by("assignment__unit__item", "assignment__unit__number", "assignment__rater")
    fields = ["unit__item__key", "unit__item__context", "shown", "unit__detail", "seat"]
    fields += ["rater__name", "rater__simulated", "rater__platform_id"]
    answers = found.values_list(
        *(f"assignment__{f}" for f in fields), "answer", "seconds", "revision", "created"
    )

    def rows() -> Iterator[tuple[Any, ...]]:
        responses = Response.objects.filter(item__in=units.values("item"))
        sources = {
            pk: Source(system, reply_id(key, number))
            for pk, system, key, number in responses.values_list("pk", "system__name", "key", "number")
        }
        for (
            item,
            context,
            shown,
            detail,
            seat,
            rater,
            simulated,
            platform_id,
            *judgment,
        ) in answers.iterator():
            answer, seconds, revision, created = judgment
            rest = [
                seconds,
                revision,
                created.isoformat("T", "seconds"),
                spec.raters_per_item,
                int(simulated),
            ]
            rest += [int(seat is not None)] * everything + [platform_id] * platform_ids
            for row in protocol.rows(spec, Screen(context, shown, detail), answer, sources):
                yield item, rater, *row, *rest

    rest = ["seconds", "revision", "answered_at", "raters_per_item", "simulated"]
    rest += ["counted"] * everything + ["platform_id"] * platform_ids
    return Export(["item_id", "rater", *protocol.columns, *rest], rows())
