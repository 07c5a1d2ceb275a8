from abc import abstractmethod
from collections.abc import Iterator
from typing import ClassVar

from pydantic import Field

from annotation.errors import InputError
from annotation.files.table import Table
from generation.classifiers.examples import Example
from generation.jobs.creating import create_job
from generation.models import Job
from generation.training.recipe import Material, Trainer

SMALL_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
OWN = "checkpoint"  # the preset that takes a finished classifier
Cells = dict[str, str]  # a row, by role


class Recipe(Trainer):
    """How one kind of classifier is built."""

    required: ClassVar[tuple[str, ...]]

    max_tokens: int = Field(64, ge=8, le=4096, title="Longest input, in tokens")

    @abstractmethod
    def task_of(self, file_name: str) -> str:
        """Which classifier a file's examples are for. The name is empty if there is no file."""

    @abstractmethod
    def example(self, cells: Cells) -> Example:
        """Raises ValueError for a row that cannot be used."""

    @abstractmethod
    def reading(self) -> dict[str, bool]:
        """The fields of the classifier's card that say how it reads its input."""

    @abstractmethod
    def checked_labels(self, labels: list[str]) -> list[str]:
        """A checkpoint's labels, as this recipe names them."""

    def create_jobs(self, material: Material, queue: str) -> list[Job]:
        """One for each classifier that the files are for."""
        from evaluation.classifiers.data import Data, read_data

        if self.epochs and not material.files:
            raise InputError(f"Training needs data. {self.data_help}")
        found = read_data(self, material.files, material.chosen) or {self.task_of(""): Data()}
        return [
            create_job(
                material.project,
                queue,
                data,
                kind="classifier",
                title=f"{'Train' if self.epochs else 'Add a checkpoint'}: {self.tasks[task]}",
                spec={"method": self.key, "task": task, "settings": self.model_dump(), "files": data.files},
            )
            for task, data in found.items()
        ]

    def rows(self, table: Table, roles: dict[int, str]) -> Iterator[tuple[str, Example]]:
        """Each row's split, if it names one, and its example."""
        table.require(roles, *self.required)
        for number, row in table.rows:
            cells = {role: str(row[index]).strip() for index, role in roles.items()}
            try:
                if empty := [role for role in self.required if not cells[role]]:
                    raise ValueError(f"{empty[0]} is empty")
                yield cells.get("split", ""), self.example(cells)
            except ValueError as error:
                raise table.error(number, str(error)) from None
