"""Stores what training made, and finds it again."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from django.db.models import QuerySet

from annotation.errors import InputError, quoted
from annotation.models import Dataset, Project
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


def choose_model(
    project: Project, task: str, number: int | None, dataset: Dataset | None = None
) -> TrainedModel:
    """Without a number: the newest, of those trained on `dataset` if any. A control is never the default."""
    own = models_of(project).filter(task=task)
    found = [one for one in own if one.pk == number or not (number or one.is_control)]
    if found:
        return next((one for one in found if dataset and one.job.dataset_id == dataset.pk), found[0])
    method = "epitome" if task.startswith("epitome") else task
    raise InputError(
        f"{quoted(project.name)} has no trained {task} model{f' number {number}' if number else ''}. "
        f"Build one on the project's Models page, or with `train --method {method}`."
    )


def fetch_model(model: TrainedModel, progress: Progress) -> Located:
    return Located(
        f"{model.task} model {model.pk}", storage.fetch(model.bundle, progress.scratch), model.bundle.digest
    )


def checkpoint_or_trained(
    project: Project, task: str, checkpoint: str, number: int | None, progress: Progress
) -> tuple[str, str, Callable[[], Located]]:
    """A model's name and revision, and a way to get its files, which saved answers may make needless."""
    if checkpoint:
        found = progress.locate(checkpoint)
        return found.name, found.revision, lambda: found
    model = choose_model(project, task, number)
    return f"{task} model {model.pk}", model.bundle.digest, partial(fetch_model, model, progress)


def store_model(attempt: Attempt, save: Callable[[Path], None], result: dict[str, Any]) -> None:
    """Finishes the job. `save` writes the files into a folder, and `result` names the task."""
    attempt.begin("Storing the model")
    save(folder := Path(tempfile.mkdtemp(dir=attempt.scratch)))
    with storage.storing(folder, Bundle.Role.OUTPUT) as bundle, attempt.finishing(result):
        storage.attach(bundle, attempt.job)
        TrainedModel.objects.create(job=attempt.job, task=result["task"], bundle=bundle)
        attempt.job.bundles.filter(role=Bundle.Role.INPUT).delete()
