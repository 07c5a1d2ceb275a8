"""The Celery side of jobs: one task, and the sweep that makes up for lost messages."""

import logging
import threading
import time
from typing import Any

from celery import shared_task
from celery.signals import worker_ready
from django.db import close_old_connections
from kombu.exceptions import OperationalError

from generation.execution import supervise
from generation.jobs import claim, recover_lost
from generation.models import Job

logger = logging.getLogger(__name__)

SWEEP_SECONDS = 5


@shared_task(name="run_job")
def run_job(pk: int) -> None:
    if attempt := claim(pk):
        supervise(attempt)


def enqueue(job: Job) -> Job:
    """Call it once the job's row is committed."""
    try:
        run_job.delay(job.pk)
    except OperationalError:
        logger.warning("The broker is unreachable. Job %s starts when it is back.", job.pk)
    return job


@worker_ready.connect
def start_sweeping(**kwargs: Any) -> None:
    threading.Thread(target=_sweep, daemon=True).start()


def _sweep() -> None:
    while True:
        try:
            close_old_connections()
            for pk in recover_lost():
                run_job.delay(pk)
        except Exception as error:  # the database or the broker is down; the next round tries again
            logger.warning("Could not look for lost jobs: %s", error)
        time.sleep(SWEEP_SECONDS)
