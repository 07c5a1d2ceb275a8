"""Which workers are up, and so which queue a job goes to and what it waits for."""

from django.db.models import QuerySet
from django.db.models.functions import Now

from generation.jobs.states import STALE_AFTER
from generation.models import Job, Worker

AUTO = "auto"
QUEUE_CHOICES = {
    AUTO: "A GPU if a worker has one",
    Job.Queue.GPU.value: "A GPU only",
    Job.Queue.CPU.value: "The cpu queue",
}


def live_workers() -> QuerySet[Worker]:
    return Worker.objects.filter(heartbeat__gt=Now() - STALE_AFTER).order_by("name")


def announce(name: str, device: str, queues: list[str]) -> None:
    if not Worker.objects.filter(name=name).update(heartbeat=Now(), device=device, queues=queues):
        Worker.objects.filter(heartbeat__lte=Now() - STALE_AFTER).delete()
        Worker.objects.create(name=name, device=device, queues=queues)


def served_queues() -> set[str]:
    return {queue for queues in live_workers().values_list("queues", flat=True) for queue in queues}


def choose_queue(wanted: str, uses_model: bool = True) -> str:
    if wanted != AUTO:
        return wanted
    return Job.Queue.GPU if uses_model and Job.Queue.GPU in served_queues() else Job.Queue.CPU


def missing_worker(job: Job, served: set[str]) -> str:
    """Why a queued job cannot start. Empty if a worker will get to it."""
    if job.state != Job.State.QUEUED or job.queue in served or job.parent_id:
        return ""
    if job.queue == Job.Queue.GPU:
        return "No worker with a GPU is running. Start `empathy-site worker` on a machine that has one."
    return "No worker is taking the cpu queue. Start one with `empathy-site worker`."
