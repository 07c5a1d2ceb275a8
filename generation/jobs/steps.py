"""A job that runs other jobs, one after another. Each keeps its own page, log and saved work."""

from collections.abc import Callable

from annotation.errors import InputError, quoted
from generation.jobs import states
from generation.jobs.attempt import Attempt
from generation.jobs.execution import supervise, supervise_here
from generation.models import Job

MIRRORED = ["unit", "done", "total", "seconds_left"]


def expect_steps(attempt: Attempt, count: int) -> None:
    """So that its progress can say how many are left."""
    attempt.provenance["steps_in_all"] = count


def run_step(attempt: Attempt, name: str, create: Callable[[], Job], here: bool = False) -> Job:
    """Returns the finished job. `create` is called only if no earlier attempt got as far.

    With `here` it runs in this process, where a model may be loaded already. A crash is then this job's own,
    and so is the halving of the batch that follows it.
    """
    known = attempt.provenance.setdefault("steps", {})
    if (step := attempt.job.steps.filter(pk=known.get(name)).first()) is None:
        known[name] = (step := create()).pk
        Job.objects.filter(pk=step.pk).update(parent=attempt.job, queue=attempt.job.queue, title=name)
        attempt.record(provenance=attempt.provenance, crashes=0)
    if step.state == Job.State.DONE:
        return step

    in_all = attempt.provenance.get("steps_in_all")
    title = f"Step {sorted(known.values()).index(step.pk) + 1}{f' of {in_all}' if in_all else ''}, {name}"
    mirrored = [*MIRRORED, "batch" if here else "crashes"]

    def mirror() -> bool:
        step.refresh_from_db(fields=["stage", *mirrored])
        attempt.record(
            stage=f"{title} · {step.stage or 'Starting'}", **{key: getattr(step, key) for key in mirrored}
        )
        return True

    attempt.begin(title)
    states.requeue(step, "The job that runs it started again.")
    states.retry(step)
    while claimed := states.claim(step.pk):
        claimed.halvings = max(claimed.halvings, attempt.halvings)
        (supervise_here if here else supervise)(claimed, mirror)
    step.refresh_from_db()
    if step.state != Job.State.DONE:
        raise InputError(f"The step {quoted(name)} stopped. {step.error or f'It was {step.state}.'}")
    return step
