"""Who holds which seat after launch: crowd admission, leases, exclusion and replacement.

Seats change hands only under a lock on the study's row, which SQLite's single writer gives anyway. Whoever
needs a rater's row too takes that first; admission, which cannot, skips raters that are locked.
"""

import random
from collections import defaultdict
from collections.abc import Sequence

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from annotation.bulk import in_parts
from annotation.errors import InputError, quoted
from annotation.models import Assignment, Rater, Study, Unit
from annotation.names import name_key, pseudonym, required_name
from annotation.projects import member_ids
from annotation.protocols import get_protocol
from annotation.studies.assigning import begin
from annotation.studies.locking import lock_study


@transaction.atomic
def admit(study: Study, platform_id: str) -> Rater | None:
    """The crowd rater with this id, given a bundle of tasks on first arrival. None when there is no work."""
    study = lock_study(study.pk)
    if known := study.raters.filter(platform_id=platform_id).first():
        return known
    crowd = study.spec.crowd
    if crowd is None or study.state != Study.State.OPEN or study.stopped_at:
        return None
    _expire_leases(study)
    if not (units := list(_with_free_seats(study)[: crowd.tasks_per_rater])):
        return None
    number = study.raters.exclude(platform_id="").count() + 1
    while study.raters.filter(name=pseudonym(number)).exists():
        number += 1
    times = {"arrived": timezone.now(), "lease_until": crowd.lease_end()}
    rater = study.raters.create(name=pseudonym(number), platform_id=platform_id, **times)
    _seat(rater, units)
    return rater


@transaction.atomic
def add_rater(study: Study, name: str) -> Rater:
    """A further named rater, who takes one free seat on every unit that has one."""
    study, name = lock_study(study.pk), required_name(name, "Rater")
    if name_key(name) in map(name_key, study.raters.values_list("name", flat=True)):
        raise InputError(f"This study already has a rater called {quoted(name)}.")
    if study.state == Study.State.CLOSED:
        raise InputError("This study is closed, and takes no further raters.")
    if study.stopped_at:
        raise InputError("This study has stopped at a planned look, and takes no further raters.")
    _expire_leases(study)
    if not (units := list(_with_free_seats(study))):
        raise InputError("Every seat is taken, so a new rater would have nothing to do.")
    rater = study.raters.create(name=name, user_id=member_ids(study.project_id).get(name))
    _seat(rater, units)
    return rater


@transaction.atomic
def exclude(rater: Rater, reason: str, rule: str = "") -> None:
    """The rater's answers stay on record but stop counting, and all their seats reopen."""
    if rule and rule not in Study.objects.get(pk=rater.study_id).spec.exclusion_rules:
        raise InputError(f"{quoted(rule)} is not one of this study's exclusion rules.")
    if not (reason := reason.strip() or rule):
        raise InputError("Give a reason for the exclusion.")
    _set_exclusion(rater, reason, rule)
    Rater.objects.filter(pk=rater.pk, step=Rater.Step.SURVEY).update(step="")
    release(rater.assignments.all())


@transaction.atomic
def reinstate(rater: Rater) -> int:
    """Undo an exclusion. Returns how many of the rater's seats others have taken since."""
    _set_exclusion(rater, "")
    rater.refresh_from_db()
    unseated = rater.assignments.filter(seat=None, skip="").exclude(unit=None)
    if rater.answers_deleted:
        return 0
    if rater.step == Rater.Step.LEFT or (rater.platform_id and not rater.lease_until):
        unseated = unseated.exclude(revision=0)  # no lease would ever give these back
    return sum(
        retake_seats(rater.study_id, part) for part in in_parts(list(unseated.values_list("pk", flat=True)))
    )


def retake_seats(study: int, assignments: Sequence[int]) -> int:
    """Seat one rater's late or reinstated ones, in a transaction. Returns how many found their unit full."""
    lock_study(study)
    own = Assignment.objects.filter(pk__in=assignments)
    units, by_seat = list(Unit.objects.filter(pk__in=own.values("unit"), free_seats__gt=0)), defaultdict(list)
    for unit, seat in zip(units, _take(units), strict=True):
        by_seat[seat].append(unit.pk)
    for seat, taken in by_seat.items():
        own.filter(unit__in=taken).update(seat=seat)
    return len(assignments) - len(units)


def _set_exclusion(rater: Rater, reason: str, rule: str = "") -> None:
    if rater.study.spec.rounds:
        raise InputError("In a study with rounds, an annotator leaves and the lead settles their answers.")
    Rater.objects.filter(pk=rater.pk).update(exclusion=reason, exclusion_rule=rule, changes=F("changes") + 1)
    lock_study(rater.study_id)


def _with_free_seats(study: Study) -> QuerySet[Unit]:
    # Emptiest first: that needs the fewest people, and no fixed group of raters rates a fixed block of items.
    return study.units.filter(free_seats__gt=0).order_by("-free_seats", "number")


def _expire_leases(study: Study) -> None:
    lapsed = study.raters.filter(lease_until__lt=timezone.now())
    for rater in lapsed.select_for_update(no_key=True, skip_locked=True):
        release(rater.assignments.filter(revision=0))
        Rater.objects.filter(pk=rater.pk).update(lease_until=None)


def release(assignments: QuerySet[Assignment]) -> None:
    """`assignments` are one rater's, so each is on another unit. Call it with the study locked."""
    seated = assignments.exclude(seat=None)
    Unit.objects.filter(pk__in=seated.values("unit")).update(free_seats=F("free_seats") + 1)
    seated.update(seat=None)


def _take(units: Sequence[Unit]) -> list[int]:
    """Take the lowest free seat of each unit."""
    taken = defaultdict(set)
    for batch in in_parts([unit.pk for unit in units]):
        for unit, seat in Assignment.objects.filter(unit__in=batch).values_list("unit", "seat"):
            taken[unit].add(seat)
        Unit.objects.filter(pk__in=batch).update(free_seats=F("free_seats") - 1)
    return [next(s for s in range(len(unit.orders)) if s not in taken[unit.pk]) for unit in units]


def _seat(rater: Rater, units: list[Unit]) -> None:
    if get_protocol(rater.study.spec.protocol).keeps_items_together:
        units.sort(key=lambda unit: unit.number)
    else:
        random.Random(f"{rater.study.spec.seed}:{rater.name}").shuffle(units)
    begin(
        rater,
        rater.study.spec,
        [(u.pk, seat, u.orders[seat]) for u, seat in zip(units, _take(units), strict=True)],
    )
