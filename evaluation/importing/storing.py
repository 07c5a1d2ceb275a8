"""Writes a checked file as a study. It stays hidden until whole, so that no transaction need be long."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
from django.db import connection, transaction
from django.db.models import Max
from django.utils import timezone

from annotation.bulk import as_json, insert_rows
from annotation.corpus.storing import BATCH, insert_new, remove
from annotation.models import Assignment, Dataset, Judgment, Project, Rater, Round, Study, System, Unit
from annotation.models.projects import new_token
from annotation.models.studies import IMPORTING
from annotation.names import REFERENCE
from annotation.pacing import in_turns
from annotation.studies import deleting
from annotation.studies.spec import LOOKS
from evaluation.importing.checking import Checked
from evaluation.importing.drafts import counts, flags, moment, plain
from evaluation.importing.items import responses_in
from evaluation.stats.basics import Codes

ROWS = 4000  # in one transaction


def store(project: Project, name: str, checked: Checked, dataset: Dataset, source: dict[str, Any]) -> Study:
    """`dataset` is an existing one, or one that is not saved yet."""
    new, study = dataset.pk is None, None
    settings = checked.spec.model_dump(mode="json") | {"name": name, "dataset": dataset.name}
    try:
        ids = _write_items(dataset, checked, source) if new else checked.item_ids
        study = Study.objects.create(
            project=project,
            dataset=dataset,
            name=new_token(),
            settings=settings,
            state=IMPORTING,
            imported=source,
        )
        dated = _write_answers(study, checked, *_write_units(study, checked, ids))
        now, look = timezone.now(), checked.judgments.ended_at
        with transaction.atomic():
            Dataset.objects.filter(pk=dataset.pk).update(ready=True)
            Study._base_manager.filter(pk=study.pk).update(
                name=name,
                state=Study.State.CLOSED,
                launched=now,
                closed=now,
                seats=sum(checked.draft.seats),
                stopped_at=None if look == LOOKS else look,
                imported=source | {"dated": dated},
            )
    except BaseException:
        if study:
            deleting.remove(study)
        elif new and dataset.pk:
            remove(dataset)
        raise
    return Study.objects.get(pk=study.pk)


def _write_items(dataset: Dataset, checked: Checked, source: Mapping[str, Any]) -> Codes:
    dataset.save()
    draft, causes = checked.draft, checked.spec.protocol == "cause"
    given = {REFERENCE if causes else checked.names[name] for _, name in draft.texts}
    names = [name for name in dict.fromkeys([REFERENCE, *checked.names.values()]) if name in given]
    made = {"file": source["files"][0]}
    systems = {name: System.objects.create(dataset=dataset, name=name, provenance=made).pk for name in names}
    for batch in in_turns(checked.new_items(), BATCH):
        with transaction.atomic():
            insert_new(dataset, batch, systems)
    ids = np.zeros(len(draft.keys), np.int64)  # they were written in this order
    ids[checked.new_order()] = np.fromiter(
        dataset.items.order_by("pk").values_list("pk", flat=True).iterator(), int
    )
    return ids


def _write_units(
    study: Study, checked: Checked, ids: Mapping[int, int] | Codes
) -> tuple[list[int], dict[int, str]]:
    """Returns each screen's unit, and for those that show a reply, its id as JSON."""
    screens, rounds, shown = checked.draft.screens, {}, {}
    if checked.spec.protocol == "cause":
        for number in sorted({screen.round for screen in screens}):
            own = Round.objects.create(
                study=study, number=number, kind=Round.Kind.SEATS, state=Round.State.CLOSED
            )
            rounds[number] = own.pk
        replies = {key: pk for key, (pk, _) in responses_in(study.dataset, causes=True)}
        shown = {n: [replies[int(ids[one.item]), one.shown[0]]] for n, one in enumerate(screens) if one.shown}
    rows = (
        (
            study.pk,
            int(ids[one.item]),
            rounds.get(one.round),
            n,
            as_json([shown.get(n, [])] * seats),
            as_json(one.detail or {}),
            0,
        )
        for n, (one, seats) in enumerate(zip(screens, checked.draft.seats, strict=True))
    )
    for batch in in_turns(rows, ROWS):
        with transaction.atomic():
            insert_rows(
                Unit, ["study_id", "item_id", "round_id", "number", "orders", "detail", "free_seats"], batch
            )
    units = list(study.units.order_by("number").values_list("pk", flat=True).iterator())
    return units, {n: as_json(own) for n, own in shown.items()}


def _write_raters(study: Study, checked: Checked) -> dict[int, Rater]:
    """A token with a hyphen opens no page, so nobody can answer as one of these."""
    simulated = set(
        np.unique(checked.judgments.rows.rater[flags(checked.columns, "simulated") == 1]).tolist()
    )
    raters = {
        code: Rater(
            study=study,
            **checked.identity(code),
            simulated=code in simulated,
            token=f"imported-{new_token()}",
        )
        for code in checked.raters
    }
    for batch in in_turns(raters.values(), ROWS):
        Rater.objects.bulk_create(batch)
    return raters


def _write_answers(study: Study, checked: Checked, units: list[int], shown: Mapping[int, str]) -> bool:
    """Returns whether the file says when each was given."""
    columns, raters = checked.columns, _write_raters(study, checked)
    revisions, versions = counts(columns, "revision"), counts(columns, "guidelines")
    seconds, assisted = columns.optional("seconds"), flags(columns, "assisted") == 1
    when, times = columns.parse(["answered_at"], moment) if "answered_at" in columns else (None, [None])
    stamps = [connection.ops.adapt_datetimefield_value(time or study.created) for time in times]
    seats, own, tasks = [0] * len(units), {rater.pk for rater in raters.values()}, Counter[int]()
    for batch in in_turns(checked.draft.answers(), ROWS):
        assignments, judgments = [], []
        for screen, rater, row, body in batch:
            tasks[rater] += 1
            revision, stamp = int(revisions[row]), stamps[0 if when is None else when[row]]
            place = units[screen], raters[rater].pk, tasks[rater], seats[screen]
            assignments.append((*place, shown.get(screen, "[]"), revision, "", ""))
            given = body, plain(float(seconds[row])), int(versions[row]), bool(assisted[row])
            judgments.append((revision, *given, stamp))
            seats[screen] += 1
        with transaction.atomic():
            last = Assignment.objects.aggregate(last=Max("pk", default=0))["last"]
            insert_rows(
                Assignment,
                ["unit_id", "rater_id", "number", "seat", "shown", "revision", "draft", "probe"],
                assignments,
            )
            added = Assignment.objects.filter(pk__gt=last).order_by("pk").values_list("pk", "rater")
            insert_rows(
                Judgment,
                ["assignment_id", "revision", "answer", "seconds", "guidelines", "assisted", "created"],
                (
                    (pk, *one)
                    for pk, one in zip((pk for pk, by in added if by in own), judgments, strict=True)
                ),
            )
    by_load: dict[int, list[int]] = {}
    for code, rater_row in raters.items():
        by_load.setdefault(tasks[code], []).append(rater_row.pk)
    for load, ids in by_load.items():
        for part in in_turns(ids, ROWS):
            Rater.objects.filter(pk__in=part).update(tasks=load)
    return None not in times
