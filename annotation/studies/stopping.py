"""Ending a study at a planned look: nobody new comes in, and people at work finish first."""

from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from annotation import audit
from annotation.models import Assignment, Rater, Study
from annotation.raters.seats import release
from annotation.studies import lifecycle
from annotation.studies.assigning import recount_tasks
from annotation.studies.locking import lock_team

IN_HAND = 2  # tasks that a rater's page holds: the open one and the next
GRACE = timedelta(minutes=15)  # of silence, after which a named rater is no longer at work
ACTOR = "the stopping rule"


@transaction.atomic
def stop(study: Study, look: int) -> None:
    """A crowd rater keeps the bundle that they are paid for. A named rater keeps the tasks in hand."""
    raters = lock_team(study)
    Study.objects.filter(pk=study.pk).update(stopped_at=look)
    study.stopped_at = look
    for rater in (rater for rater in raters if not rater.platform_id):
        waiting = rater.assignments.filter(revision=0).order_by("number")
        in_hand = list(waiting.values_list("pk", flat=True)[:IN_HAND])
        release(spare := waiting.exclude(pk__in=in_hand))
        spare.delete()
        recount_tasks(rater)
    audit.record(ACTOR, "stopped", study, f"at look {look}")


def _anyone_at_work(study: Study) -> bool:
    now, tasks_left = timezone.now(), Exists(Assignment.objects.filter(rater=OuterRef("pk"), revision=0))
    lately = Q(last_seen__gt=now - GRACE)
    busy = (Q(lease_until__gt=now) | Q(lately, platform_id="")) & tasks_left | Q(
        lately, step=Rater.Step.SURVEY
    )
    return study.raters.filter(busy, exclusion="").exclude(step=Rater.Step.LEFT).exists()


def close_when_idle(study: Study) -> None:
    if _anyone_at_work(study):
        return
    with transaction.atomic():
        lock_team(study, outdate=False)
        if study.state == Study.State.OPEN and not _anyone_at_work(study):
            lifecycle.close(study)
            audit.record(ACTOR, "closed", study)
