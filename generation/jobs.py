"""A job's states. Every change is a conditional update, so a message delivered twice does the work once."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db.models import F, QuerySet
from django.utils import timezone

from generation.models import Job

State = Job.State

STALE_AFTER = timedelta(seconds=20)
MAX_CRASHES = 3


class SupersededError(Exception):
    """The job was cancelled, deleted or handed to a newer attempt."""


@dataclass(frozen=True)
class Attempt:
    job: Job
    number: int

    def current(self) -> QuerySet[Job]:
        return Job.objects.filter(pk=self.job.pk, attempt=self.number, state=State.RUNNING)

    def update(self, **fields: Any) -> None:
        """Call it in the transaction that writes outputs: it undoes the writes of a superseded attempt."""
        if not self.current().update(heartbeat=timezone.now(), **fields):
            raise SupersededError

    def finish(self, result: dict[str, Any]) -> None:
        self.update(state=State.DONE, result=result, done=F("total"), finished=timezone.now())

    def fail(self, error: str) -> None:
        self.current().update(state=State.FAILED, error=error.replace("\0", ""), finished=timezone.now())

    def requeue(self, **fields: Any) -> None:
        """The next sweep sends it again."""
        self.current().update(state=State.QUEUED, heartbeat=timezone.now() - STALE_AFTER, **fields)

    def crashed(self, cause: str) -> None:
        if self.job.crashes + 1 >= MAX_CRASHES:
            self.fail(f"It stopped {MAX_CRASHES} times. The last time, {cause}.")
        else:
            self.requeue(crashes=F("crashes") + 1)


def claim(pk: int) -> Attempt | None:
    queued = Job.objects.filter(pk=pk, state=State.QUEUED)
    if (job := queued.first()) is None:
        return None
    won = queued.filter(attempt=job.attempt).update(
        state=State.RUNNING, attempt=job.attempt + 1, heartbeat=timezone.now()
    )
    return Attempt(job, job.attempt + 1) if won else None


def cancel(job: Job) -> None:
    active = Job.objects.filter(pk=job.pk, state__in=[State.QUEUED, State.RUNNING])
    active.update(state=State.CANCELLED, finished=timezone.now())


def retry(job: Job) -> None:
    """It goes on from what it saved."""
    stopped = Job.objects.filter(pk=job.pk, state__in=[State.FAILED, State.CANCELLED])
    stopped.update(state=State.QUEUED, error="", crashes=0, finished=None, heartbeat=timezone.now())


def overdue() -> QuerySet[Job]:
    return Job.objects.filter(heartbeat__lte=timezone.now() - STALE_AFTER).defer("items", "result")


def recover_lost() -> list[int]:
    """Requeue jobs whose worker fell silent. Returns the queued jobs to send again: brokers lose messages."""
    for job in overdue().filter(state=State.RUNNING):
        Attempt(job, job.attempt).crashed("its worker stopped answering")
    waiting = list(overdue().filter(state=State.QUEUED).order_by("pk").values_list("pk", flat=True))
    Job.objects.filter(pk__in=waiting, state=State.QUEUED).update(heartbeat=timezone.now())
    return waiting
