"""Launch, pause, resume, close."""

from datetime import UTC, datetime

from django.db import transaction
from django.utils import timezone

from annotation.bulk import as_json, insert_rows
from annotation.causes import guidelines, rounds
from annotation.errors import InputError
from annotation.models import Caught, Rater, Round, Study, Unit
from annotation.raters.leaving import release_at_close
from annotation.raters.steps import publish_consent
from annotation.studies.assigning import begin
from annotation.studies.locking import lock_study, lock_team
from annotation.studies.planning import Plan, plan_study

State = Study.State
UNTIL_RESUMED = datetime(9000, 1, 1, tzinfo=UTC)


def launch(study: Study) -> None:
    """Freeze the draft, write its seats, and give named raters their whole lists or the first round."""
    spec = study.spec
    plan = plan_study(study.dataset, spec)
    with transaction.atomic():
        current = lock_study(study.pk)
        if current.state != State.DRAFT:
            raise InputError("This study is already launched.")
        if current.settings != study.settings:
            raise InputError("The draft was changed just now. Look at it again, then launch.")
        round_of = _start_cause_study(study, plan) if spec.protocol == "cause" else {}
        insert_rows(
            Unit,
            ["study_id", "item_id", "round_id", "number", "orders", "detail", "free_seats"],
            (
                (
                    study.pk,
                    u.item,
                    round_of.get(u.item),
                    number,
                    as_json(u.orders),
                    as_json(u.content.detail),
                    0 if spec.rounds else u.seats - len(u.raters),
                )
                for number, u in enumerate(plan.units)
            ),
        )
        ids = dict(study.units.values_list("number", "pk"))
        study.state, study.launched = State.OPEN, timezone.now()
        study.seats = sum(unit.seats for unit in plan.units)
        study.save(update_fields=["state", "launched", "seats"])
        raters = {rater.name: rater for rater in study.raters.all()}
        for name, tasks in zip(spec.raters, plan.lists, strict=True):
            begin(
                raters[name], spec, [(ids[unit], seat, plan.units[unit].orders[seat]) for unit, seat in tasks]
            )
        if Rater.Step.CONSENT in spec.opening_steps:
            publish_consent(study, spec.steps.consent, spec.steps.content_warning)
        if spec.rounds:
            rounds.open_round(study, 1)


def _start_cause_study(study: Study, plan: Plan) -> dict[int, int]:
    """Returns each post's round."""
    Caught.objects.bulk_create(
        Caught(study=study, item_id=c.item, reply_id=c.reply_id, rule=c.rule, why=c.why, kept=c.kept)
        for c in plan.caught
    )
    guidelines.publish(study, study.spec.guidelines, "")
    return rounds.create_rounds(study, study.spec, list(dict.fromkeys(unit.item for unit in plan.units)))


@transaction.atomic
def pause(study: Study) -> None:
    """Leases stand still, since their holders are told to wait."""
    lock_team(study, outdate=False)
    _move(study, [State.OPEN], State.PAUSED)
    study.raters.filter(lease_until__gt=timezone.now()).update(lease_until=UNTIL_RESUMED)


@transaction.atomic
def resume(study: Study) -> None:
    lock_team(study, outdate=False)
    _move(study, [State.PAUSED], State.OPEN)
    if crowd := study.spec.crowd:
        study.raters.filter(lease_until=UNTIL_RESUMED).update(lease_until=crowd.lease_end())


@transaction.atomic
def close(study: Study) -> None:
    """Final, since reopening after a look at the verdict would spoil its error rate."""
    lock_team(study, outdate=False)
    _move(study, [State.OPEN, State.PAUSED], State.CLOSED)
    study.rounds.filter(state=Round.State.OPEN).update(state=Round.State.CLOSED)
    release_at_close(study)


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
