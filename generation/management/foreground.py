"""Runs a job from a command, with or without a worker."""

import time
from argparse import ArgumentParser
from collections.abc import Sequence
from typing import Any

from annotation.errors import InputError
from generation import devices
from generation.jobs import states
from generation.jobs.execution import BEAT_SECONDS, supervise
from generation.jobs.workers import AUTO, QUEUE_CHOICES, choose_queue, missing_worker, served_queues
from generation.management.terminal import terminal
from generation.models import Job

SHOWN = ["stage", "unit", "done", "total"]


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
