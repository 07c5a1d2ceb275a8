"""Stores what training made, and finds it again."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from django.db.models import QuerySet

from annotation.errors import InputError, quoted
from annotation.models import Project
from generation import storage
from generation.jobs.attempt import Attempt
from generation.jobs.progress import Progress
from generation.locations import Located
from generation.models import Bundle, TrainedModel


def models_of(project: Project) -> QuerySet[TrainedModel]:
    """Newest first."""
    return (
        TrainedModel.objects.filter(job__project=project)
        .select_related("job", "bundle")
        .order_by("-job__finished")
    )


def choose_model(project: Project, task: str, number: int | None) -> TrainedModel:
    own = models_of(project).filter(task=task)
    if model := (own.filter(pk=number) if number else own).first():
        return model
    method = "epitome" if task.startswith("epitome") else task
    raise InputError(
        f"{quoted(project.name)} has no trained {task} model{f' number {number}' if number else ''}. "
        f"Build one on the project's Models page, or with `train --method {method}`."
    )


def fetch_model(model: TrainedModel, progress: Progress) -> Located:
    return Located(
        f"{model.task} model {model.pk}", storage.fetch(model.bundle, progress.scratch), model.bundle.digest
    )


def store_model(attempt: Attempt, save: Callable[[Path], None], result: dict[str, Any]) -> None:
    """Finishes the job. `save` writes the files into a folder, and `result` names the task."""
    attempt.begin("Storing the model")
    save(folder := Path(tempfile.mkdtemp(dir=attempt.scratch)))
    with storage.storing(folder, Bundle.Role.OUTPUT) as bundle, attempt.finishing(result):
        storage.attach(bundle, attempt.job)
        TrainedModel.objects.create(job=attempt.job, task=result["task"], bundle=bundle)
        attempt.job.bundles.filter(role=Bundle.Role.INPUT).delete()
