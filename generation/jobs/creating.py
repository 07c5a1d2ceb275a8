"""Starts a job that may bring files, or finds the unfinished one that does the same work."""

import hashlib
import tempfile
from pathlib import Path
from typing import Any

import orjson
from django.db import transaction

from annotation.models import Project
from generation import storage
from generation.jobs import states
from generation.models import Bundle, Job

DATA = "data.json"


def create_job(project: Project, queue: str, data: Any = None, **fields: Any) -> Job:
    """`data` goes to the shared storage as JSON, for `job_data` to read on any machine."""
    encoded = None if data is None else orjson.dumps(data)
    if encoded:
        fields["spec"] = fields["spec"] | {"data": hashlib.sha256(encoded).hexdigest()}
    states.requeue_silent()
    same = {name: fields.get(name) for name in ("kind", "dataset")}
    for job in project.jobs.filter(**same).exclude(state=Job.State.DONE).order_by("-pk"):
        if (job.spec, job.items) == (fields["spec"], fields.get("items", [])):
            return states.resume(job, queue)
    if not encoded:
        return project.jobs.create(queue=queue, **fields)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, DATA).write_bytes(encoded)
        with storage.storing(Path(folder), Bundle.Role.INPUT) as bundle, transaction.atomic():
            storage.attach(bundle, job := project.jobs.create(queue=queue, **fields))
    return job


def stored_spec(job: Job) -> dict[str, Any]:
    """Without the digest of its data."""
    return {name: value for name, value in job.spec.items() if name != "data"}


def job_data(job: Job) -> Any:
    if (bundle := job.bundles.filter(role=Bundle.Role.INPUT).first()) is None:
        return None
    with storage.open_file(bundle, DATA) as source:
        return orjson.loads(source.read())
