"""Launch, pause, resume, close."""

from django.db import transaction
from django.utils import timezone

from annotation.bulk import as_json, insert_rows
from annotation.errors import InputError
from annotation.models import Assignment, Rater, Study, Unit
from annotation.studies.planning import plan_study

State = Study.State


def launch(study: Study) -> None:
    """Freeze the draft, write its seats and give named raters their whole lists."""
    spec = study.spec
    plan = plan_study(study.dataset, spec)
    free = spec.raters_per_item - spec.named_seats
    units = [
        (study.pk, unit.item, number, as_json(unit.orders), as_json(unit.content.detail), free)
        for number, unit in enumerate(plan.units)
    ]
    with transaction.atomic():
        current = Study.objects.select_for_update(no_key=True).get(pk=study.pk)
        if current.state != State.DRAFT:
            raise InputError("This study is already launched.")
        if current.settings != study.settings:
            raise InputError("The draft was changed just now. Look at it again, then launch.")
        insert_rows(Unit, ["study_id", "item_id", "number", "orders", "detail", "free_seats"], units)
        ids = dict(study.units.values_list("number", "pk"))
        raters = {rater.name: rater for rater in study.raters.all()}
        for name, tasks in zip(spec.raters, plan.lists, strict=True):
            seats = [(ids[unit], seat, plan.units[unit].orders[seat]) for unit, seat in tasks]
            assign(raters[name], seats)
        study.state, study.launched, study.seats = State.OPEN, timezone.now(), len(ids) * spec.raters_per_item
        study.save(update_fields=["state", "launched", "seats"])


def assign(rater: Rater, seats: list[tuple[int, int, list[int]]]) -> None:
    """Write a new rater's list of (unit id, seat, display order)."""
    insert_rows(
        Assignment,
        ["rater_id", "number", "unit_id", "seat", "shown", "revision", "draft"],
        (
            (rater.pk, number, unit, seat, as_json(shown), 0, "")
            for number, (unit, seat, shown) in enumerate(seats, 1)
        ),
    )
    rater.tasks = len(seats)
    rater.save(update_fields=["tasks"])


def pause(study: Study) -> None:
    _move(study, [State.OPEN], State.PAUSED)


def resume(study: Study) -> None:
    _move(study, [State.PAUSED], State.OPEN)


def close(study: Study) -> None:
    """Final, since reopening after a look at the verdict would spoil its error rate."""
    _move(study, [State.OPEN, State.PAUSED], State.CLOSED)


def _move(study: Study, sources: list[State], target: State) -> None:
    closed = timezone.now() if target == State.CLOSED else None
    Study.objects.filter(pk=study.pk, state__in=sources).update(state=target, closed=closed)
    study.refresh_from_db()
    if study.state != target:
        raise InputError(f"This study is {study.state}, so it cannot become {target}.")


@transaction.atomic
def delete_draft(study: Study) -> None:
    if not Study.objects.select_for_update().filter(pk=study.pk, state=State.DRAFT):
        raise InputError("Only a draft can be deleted.")
    study.delete()
