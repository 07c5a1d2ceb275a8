"""One try at a job, as the code that does the work sees it. Only a job's latest attempt can write."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import F
from django.db.models.functions import Now
from django.utils import timezone

from annotation.bulk import in_parts
from generation.jobs import states
from generation.jobs.progress import Progress
from generation.models import Answer, Bundle, Job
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

    def recall(self, keys: Sequence[str]) -> dict[str, Any]:
        own = Answer.objects.filter(dataset=self.job.dataset).values_list("key", "value")
        return {key: value for part in in_parts(keys) for key, value in own.filter(key__in=part)}

    def keep(self, answers: Mapping[str, Any], done: int) -> None:
        rows = [Answer(dataset=self.job.dataset, key=key, value=answers[key]) for key in sorted(answers)]
        # Any attempt's answer is as good as another's, so even a cancelled one keeps what it paid for.
        Answer.objects.bulk_create(rows, ignore_conflicts=True)
        self.record(crashes=0, provenance=self.provenance, **self.pace(done))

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
