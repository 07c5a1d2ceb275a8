"""A study as the tidy table of judgments. Dashboards are computed from these same rows."""

from collections.abc import Iterator, Sequence
from typing import Any

from django.db.models import F, Q
from django.db.models.functions import Length

from annotation.corpus.columns import OF_ITEM, item_column
from annotation.files.writing import Export
from annotation.models import Judgment, Response, Study
from annotation.models.corpus import reply_id
from annotation.protocols import get_protocol
from annotation.protocols.base import Screen, Source
from annotation.studies.spec import LOOKS

# By the name that they have here, besides the judgment's own fields.
FIELDS = {
    "item_id": "assignment__unit__item__key",
    "context": "assignment__unit__item__context",
    "detail": "assignment__unit__detail",
    "round": "assignment__unit__round__number",
    "shown": "assignment__shown",
    "seat": "assignment__seat",
    "rater": "assignment__rater__name",
    "simulated": "assignment__rater__simulated",
    "platform_id": "assignment__rater__platform_id",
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
    units = study.units.all() if items is None else study.units.filter(item__key__in=items)
    judgments = Judgment.objects.filter(assignment__unit__in=units, revision=F("assignment__revision"))
    if not everything:
        excluded = ~Q(assignment__rater__exclusion="") if with_excluded else Q()
        judgments = judgments.filter(Q(assignment__seat__isnull=False) | excluded)
    by_item = ("assignment__unit__item", "assignment__unit__number", "assignment__rater")
    found = judgments.order_by(*(["assignment"] if study.imported else by_item))
    dated = not study.imported or study.imported["dated"]
    own = ("answer", "seconds", "revision", "created", "assisted", "guidelines")
    answers = found.values(*own, **{name: F(path) for name, path in FIELDS.items()})
    added = ["seconds", "revision", "answered_at", "simulated"]
    added += ["round", "guidelines", "assisted"] if spec.protocol == "cause" else ["raters_per_item"]
    added += ["ended_at_look"] * (spec.stopping == "looks")
    added += ["counted"] * everything + ["platform_id"] * platform_ids

    of_items = [item_column(study.dataset, name) for name in columns]

    def rows() -> Iterator[tuple[Any, ...]]:
        responses = Response.objects.filter(item__in=units.values("item"))
        described = responses.values_list("pk", "system__name", "key", "number", Length("text"))
        sources = {pk: Source(system, reply_id(key, n), length) for pk, system, key, n, length in described}
        for stored in answers.iterator():
            given: dict[str, Any] = {
                **stored,
                "answered_at": stored["created"].isoformat("T", "seconds") if dated else None,
                "raters_per_item": spec.raters_per_item or None,
                "ended_at_look": study.stopped_at or LOOKS,
            }
            given["counted"] = given["seat"] is not None
            rest = [int(given[name]) if type(given[name]) is bool else given[name] for name in added]
            rest += (column.get(given["item_id"], "") for column in of_items)
            screen = Screen(given["context"], given["shown"], given["detail"])
            # Imported scores and choices are kept as their rows, since they fit no screen of ours.
            for row in given["answer"].get("rows") or protocol.rows(spec, screen, given["answer"], sources):
                yield given["item_id"], given["rater"], *row, *rest

    return Export(
        ["item_id", "rater", *protocol.columns, *added, *(OF_ITEM + name for name in columns)], rows()
    )
