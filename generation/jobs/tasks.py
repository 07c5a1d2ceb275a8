"""The Celery side of jobs: one task, and the sweep that makes up for lost messages."""

import logging
import threading
from dataclasses import dataclass, field
from typing import Any

from celery import shared_task
from celery.signals import worker_ready, worker_shutting_down
from django.conf import settings
from django.db import close_old_connections
from django.utils.module_loading import import_string
from kombu.exceptions import OperationalError

from generation.jobs import states
from generation.jobs.execution import supervise
from generation.jobs.workers import announce
from generation.models import Job

logger = logging.getLogger(__name__)

SWEEP_SECONDS = 5
UNREACHABLE = "The broker is unreachable. The job starts when it is back."


@dataclass
class ThisWorker:
    """The `worker` command fills it in."""

    name: str = ""
    device: str = "cpu"
    queues: list[str] = field(default_factory=list)
    busy: threading.Lock = field(default_factory=threading.Lock)
    stopping: threading.Event = field(default_factory=threading.Event)


this_worker = ThisWorker()


@shared_task(name="run_job")
def run_job(pk: int) -> None:
    with this_worker.busy:
        if job := states.claim(pk, this_worker.queues):
            supervise(job, go_on=lambda: not this_worker.stopping.is_set())


def enqueue(job: Job) -> Job:
    """Call it once the job's row is committed."""
    try:
        _send(job)
    except OperationalError, OSError:
        states.write_log(job.pk, UNREACHABLE)
    return job


def _send(job: Job) -> None:
    run_job.apply_async((job.pk,), queue=job.queue)


@worker_ready.connect
def start_sweeping(**kwargs: Any) -> None:
    threading.Thread(target=_sweep, daemon=True).start()


@worker_shutting_down.connect
def hand_back_the_job(**kwargs: Any) -> None:
    this_worker.stopping.set()


def find_lost_jobs() -> None:
    settings.BROKER_FOLDER.mkdir(exist_ok=True)
    announce(this_worker.name, this_worker.device, this_worker.queues)
    states.requeue_silent()
    if not this_worker.busy.locked():  # or messages would pile up behind a long job
        for job in states.to_send_again(this_worker.queues):
            _send(job)


def _sweep() -> None:
    while not this_worker.stopping.is_set():
        for duty in (find_lost_jobs, *map(import_string, settings.WATCHES)):
            try:
                close_old_connections()
                duty()
            except Exception as error:  # the database or the broker is down; the next round tries again
                logger.warning("Could not %s: %s", duty.__name__.replace("_", " "), error)
        this_worker.stopping.wait(SWEEP_SECONDS)
