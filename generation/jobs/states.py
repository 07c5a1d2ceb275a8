"""A job's states. Every change is a conditional update, so a message delivered twice does the work once."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Now
from django.utils import timezone

from annotation.models import System
from generation.jobs.redaction import redacted
from generation.models import Job, LogLine
from generation.models.jobs import ACTIVE

State = Job.State
STOPPED = (State.FAILED, State.CANCELLED)

STALE_AFTER = timedelta(seconds=20)
UNSENT = datetime(2000, 1, 1, tzinfo=UTC)  # as a queued job's heartbeat, it makes the next sweep send it
# Strikes against a job that saves nothing between them. Losing its worker is seldom the job's own doing.
CRASH, LOST_WORKER, MAX_STRIKES = 3, 1, 9
MAX_LINE = 2000


def write_log(pk: int, *lines: str, routine: bool = False) -> None:
    LogLine.objects.bulk_create(
        LogLine(job_id=pk, text=redacted(line)[:MAX_LINE], routine=routine) for line in lines
    )


def claim(pk: int, queues: Iterable[str] = Job.Queue.values) -> Job | None:
    """The job, with a new attempt number, for the one caller that wins it."""
    queued = Job.objects.filter(pk=pk, state=State.QUEUED, queue__in=queues)
    if (job := queued.first()) is None:
        return None
    changes = {"state": State.RUNNING, "attempt": job.attempt + 1, "started": job.started or timezone.now()}
    if not queued.filter(attempt=job.attempt).update(heartbeat=Now(), batch=0, seconds_left=None, **changes):
        return None
    vars(job).update(changes)
    return job


def running(job: Job) -> QuerySet[Job]:
    """Empty once this attempt has ended, been cancelled or been replaced."""
    return Job.objects.filter(pk=job.pk, attempt=job.attempt, state=State.RUNNING)


def fail(job: Job, error: str) -> None:
    if running(job).update(state=State.FAILED, error=redacted(error), finished=timezone.now()):
        write_log(job.pk, f"Failed: {error}", routine=True)
        for step in job.steps.filter(state__in=ACTIVE):
            cancel(step)


def requeue(job: Job, why: str, **fields: int) -> None:
    if running(job).update(state=State.QUEUED, heartbeat=UNSENT, **fields):
        write_log(job.pk, f"{why} The job goes on from what it saved.")


def crashed(job: Job, cause: str, killed: bool = False, strikes: int = CRASH) -> None:
    """Linux answers a lack of memory by killing the process, so a kill in mid-batch halves the batch."""
    if (now := running(job).only("crashes", "batch", "halvings").first()) is None:
        return
    if killed and now.batch > 1:
        requeue(job, f"Stopped: {cause}. Halving the batch to {now.batch // 2}.", halvings=now.halvings + 1)
    elif now.crashes + strikes < MAX_STRIKES:
        requeue(job, f"Stopped: {cause}.", crashes=now.crashes + strikes)
    else:
        fail(job, f"It kept stopping without getting any further. The last time, {cause}.")


def cancel(job: Job) -> None:
    if Job.objects.filter(pk=job.pk, state__in=ACTIVE).update(state=State.CANCELLED, finished=timezone.now()):
        write_log(job.pk, "Cancelled.", routine=True)
    for step in job.steps.filter(state__in=ACTIVE):
        cancel(step)


def retry(job: Job) -> None:
    """It goes on from what it saved."""
    stopped = Job.objects.filter(pk=job.pk, state__in=STOPPED)
    fresh = {"error": "", "crashes": 0, "halvings": 0, "finished": None}
    if stopped.update(state=State.QUEUED, heartbeat=Now(), **fresh):
        write_log(job.pk, "Retrying.", routine=True)


def move(job: Job, queue: str) -> None:
    """Only a job that is waiting changes its queue."""
    if Job.objects.filter(pk=job.pk, state=State.QUEUED).exclude(queue=queue).update(queue=queue):
        write_log(job.pk, f"Moved to the {queue} queue.", routine=True)
        job.queue = queue


def resume(job: Job, queue: str) -> Job:
    """For work that is asked for again before it is done."""
    retry(job)
    move(job, queue)
    return job


@transaction.atomic
def discard(job: Job) -> bool:
    """Removes a failed or cancelled job with what it saved."""
    stopped = Job.objects.filter(pk=job.pk, state__in=STOPPED)
    if not stopped.update(state=State.CANCELLED):  # also locks it against a retry
        return False
    System.objects.filter(job=job, ready=False).delete()
    stopped.delete()
    return True


def _overdue(state: str) -> QuerySet[Job]:
    return Job.objects.filter(state=state, heartbeat__lte=Now() - STALE_AFTER).only("attempt", "queue")


def requeue_silent() -> None:
    """Whoever looks at jobs calls this first, so none stays "running" after its worker has gone."""
    for job in _overdue(State.RUNNING):
        crashed(job, "its worker stopped answering", strikes=LOST_WORKER)


def to_send_again(queues: Iterable[str]) -> list[Job]:
    """The jobs that have waited too long for their message, which a broker may have lost."""
    waiting = list(_overdue(State.QUEUED).filter(queue__in=queues, parent=None).order_by("pk"))
    hold([job.pk for job in waiting])
    return waiting


def hold(pks: list[int]) -> None:
    """Sweeps leave these waiting jobs alone for a while."""
    Job.objects.filter(pk__in=pks, state=State.QUEUED).update(heartbeat=Now())
