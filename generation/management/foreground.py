"""Long work from a command: a job, with or without a worker, or work that stores nothing."""

import sys
import tempfile
import time
from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tqdm import tqdm

from annotation.errors import InputError
from generation import devices
from generation.jobs import states
from generation.jobs.execution import BEAT_SECONDS, known_cause, supervise
from generation.jobs.progress import Progress
from generation.jobs.redaction import redacted
from generation.jobs.workers import AUTO, QUEUE_CHOICES, choose_queue, missing_worker, served_queues
from generation.models import Job

SHOWN = ["stage", "unit", "done", "total"]


class Terminal(Progress):
    """The bar goes to standard error, and only to a terminal."""

    bar: Any = None

    def record(self, **fields: Any) -> None:
        if "stage" in fields and (self.bar is None or self.bar.desc != fields["stage"]):
            self.close()
            shape = {"desc": fields["stage"], "unit": fields["unit"], "initial": fields["done"]}
            self.bar = tqdm(total=fields["total"], disable=None, leave=False, **shape)
            self.bar.desc = fields["stage"]
            self.bar.bar_format = None if fields["total"] else "{desc} [{elapsed}]"
        if "done" in fields:
            self.bar.update(fields["done"] - self.bar.n)
            self.bar.refresh()

    def log(self, text: str, routine: bool = False) -> None:
        if not routine:
            tqdm.write(redacted(text), sys.stderr)

    def close(self) -> None:
        if self.bar is not None:
            self.bar.close()


@contextmanager
def terminal() -> Iterator[Terminal]:
    with tempfile.TemporaryDirectory() as scratch:
        progress = Terminal(Path(scratch))
        try:
            yield progress
        except KeyboardInterrupt:
            raise InputError("Stopped.") from None
        except Exception as error:
            if cause := known_cause(error):
                raise InputError(redacted(cause)) from None
            raise
        finally:
            progress.close()


def add_queue(parser: ArgumentParser) -> None:
    help_text = "gpu insists on a GPU, here or on a worker; cpu runs it here. auto prefers a GPU worker."
    parser.add_argument("--queue", choices=list(QUEUE_CHOICES), default=AUTO, help=help_text)


def queue_of(given: dict[str, Any], uses_model: bool = True) -> str:
    queue = choose_queue(given["queue"], uses_model)
    if queue == Job.Queue.GPU and queue not in served_queues() and devices.find_device() == "cpu":
        raise InputError(
            "No worker with a GPU is running, and this machine has none. Start `empathy-site worker` on a "
            "machine that has one, or leave out --queue gpu."
        )
    return queue


def run_to_end(*jobs: Job) -> None:
    """Afterwards each `job.result` is set. A failure raises InputError with its cause, and stops the rest."""
    try:
        for job in jobs:
            _run(job, jobs)
    except InputError:
        for job in jobs:
            states.cancel(job)
        raise


def _run(job: Job, own: Sequence[Job]) -> None:
    printed = job.log.values_list("pk", flat=True).order_by("pk").last() or 0
    here = [Job.Queue.CPU, *[Job.Queue.GPU] * (job.queue == Job.Queue.GPU and devices.find_device() != "cpu")]
    with terminal() as screen:

        def show() -> bool:
            nonlocal printed
            # Unless this command dies, no worker on the same cores should start its later jobs.
            states.hold([other.pk for other in own if other != job and other.queue in here])
            job.refresh_from_db(fields=["state", "queue", *SHOWN])
            for line in job.log.filter(pk__gt=printed).order_by("pk"):
                printed = line.pk
                screen.log(line.text, line.routine)
            screen.record(**{name: getattr(job, name) for name in SHOWN} | {"stage": job.stage or "Starting"})
            return True

        try:
            if job.queue not in here:
                Job.objects.filter(pk=job.pk, state=Job.State.QUEUED).update(heartbeat=states.UNSENT)
                screen.log("Sent to a worker with a GPU.")
            warned = ""
            while show() and job.active:
                if claimed := states.claim(job.pk, here):
                    supervise(claimed, show)
                    continue
                if (warning := missing_worker(job, {*served_queues(), *here})) and warning != warned:
                    screen.log(f"{warning} Waiting; Ctrl-C stops.")
                warned = warning
                time.sleep(BEAT_SECONDS)
                states.requeue_silent()
        except KeyboardInterrupt:
            raise InputError("Stopped. The same command goes on from what was saved.") from None
    job.refresh_from_db()
    if job.state != Job.State.DONE:
        raise InputError(job.error or f"The job was {job.state}.")
