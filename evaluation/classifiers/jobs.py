"""Starts the training of classifiers, and finds the finished ones."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from django.db.models import QuerySet

from annotation.errors import InputError, quoted
from annotation.models import Project
from evaluation.classifiers import RECIPES
from evaluation.classifiers.base import Recipe
from evaluation.classifiers.data import Data, read_data
from generation.jobs.creating import create_job
from generation.models import Job, TrainedModel

TASKS = {task: title for recipe in RECIPES.values() for task, title in recipe.tasks.items()}


def create_classifier_jobs(
    project: Project, recipe: Recipe, files: Sequence[tuple[str, Path]], chosen: Mapping[str, str], queue: str
) -> list[Job]:
    """One for each classifier that the files are for. A fault in any file starts none."""
    if recipe.epochs and not files:
        raise InputError(f"Training needs data. {recipe.data_help}")
    found = read_data(recipe, files, chosen) or {recipe.task_of(""): Data()}
    return [
        create_job(
            project,
            queue,
            data,
            kind="classifier",
            title=f"{'Train' if recipe.epochs else 'Add a checkpoint'}: {TASKS[task]}",
            spec={"method": recipe.key, "task": task, "settings": recipe.model_dump(), "files": data.files},
        )
        for task, data in found.items()
    ]


def classifiers_of(project: Project) -> QuerySet[TrainedModel]:
    """Newest first."""
    found = TrainedModel.objects.filter(job__project=project, task__in=TASKS).select_related("job", "bundle")
    return found.order_by("-job__finished")


def choose_classifier(project: Project, task: str, number: int | None) -> TrainedModel:
    own = classifiers_of(project).filter(task=task)
    if model := (own.filter(pk=number) if number else own).first():
        return model
    method = next(key for key, recipe in RECIPES.items() if task in recipe.tasks)
    raise InputError(
        f"{quoted(project.name)} has no classifier {f'number {number} ' if number else ''}for "
        f"{quoted(TASKS[task])}. Build one on the project's Models page, or with `train --method {method}`."
    )
