"""One try at a job, as the code that does the work sees it. Only a job's latest attempt can write."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import F
from django.db.models.functions import Now
from django.utils import timezone

from generation.jobs import states
from generation.jobs.progress import Progress
from generation.models import Bundle, Job
from generation.provenance import environment


class SupersededError(Exception):
    """The job was cancelled, deleted or handed to a newer attempt."""


def scratch_folder(job: Job) -> Path:
    return Path(settings.EMPATHY_HOME) / "scratch" / f"{job.pk}-{job.attempt}"


class Attempt(Progress):
    def __init__(self, job: Job) -> None:
        super().__init__(scratch_folder(job), job.halvings, job.provenance)
        self.job = job

    def record(self, **fields: Any) -> None:
        if not states.running(self.job).update(heartbeat=Now(), **fields):
            raise SupersededError

    def log(self, text: str, routine: bool = False) -> None:
        states.write_log(self.job.pk, text, routine=routine)

    @contextmanager
    def saving(self, done: int, **fields: Any) -> Iterator[None]:
        """Write outputs in here. They are kept together with the progress, or not at all."""
        with transaction.atomic():
            self.record(crashes=0, **self.pace(done), **fields)
            yield

    @contextmanager
    def finishing(self, result: dict[str, Any]) -> Iterator[None]:
        """Whatever makes the result visible is written in here."""
        self.provenance |= environment()
        ending = {"state": Job.State.DONE, "finished": timezone.now(), "seconds_left": None}
        with transaction.atomic():
            self.record(result=result, provenance=self.provenance, done=F("total"), **ending)
            self.job.bundles.filter(role=Bundle.Role.CHECKPOINT).delete()
            self.log("Done.", routine=True)
            yield

    def finish(self, result: dict[str, Any]) -> None:
        with self.finishing(result):
            pass
