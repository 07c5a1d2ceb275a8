"""Running a job from a command, with or without a worker."""

import time

from annotation.errors import InputError
from annotation.management.base import progress_bar
from generation import jobs
from generation.execution import BEAT_SECONDS, supervise
from generation.models import Job


def run_to_end(job: Job) -> None:
    """Afterwards `job.result` is set. A failure raises InputError with its cause."""
    with progress_bar(job.unit) as report:

        def show() -> None:
            job.refresh_from_db(fields=["state", "done", "error", "result"])
            report(job.done, job.total)

        try:
            show()
            while job.active:
                if attempt := jobs.claim(job.pk):
                    supervise(attempt, show)
                else:  # a worker has it
                    time.sleep(BEAT_SECONDS)
                    jobs.recover_lost()
                show()
        except KeyboardInterrupt:
            jobs.cancel(job)
            raise InputError("Stopped. What was saved is kept.") from None
    if job.state != Job.State.DONE:
        raise InputError(job.error or f"The run was {job.state}.")
