from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from pydantic import Field

from annotation.errors import InputError
from annotation.files.table import Aliases
from annotation.models import Dataset, Project
from generation.locations import LOCATION_HELP, Location
from generation.models import Job
from generation.training.settings import TrainingSettings


@dataclass(frozen=True)
class Material:
    """What the user gives a recipe to learn from."""

    project: Project
    files: Sequence[tuple[str, Path]] = ()  # each with its own name
    chosen: Mapping[str, str] = field(default_factory=dict)  # column: role
    dataset: Dataset | None = None

    def only_dataset(self, method: str) -> Dataset:
        if self.dataset is None or self.files:
            raise InputError(f"{method} is trained on a dataset, not on files. Name it with --dataset.")
        return self.dataset


class Trainer(TrainingSettings):
    """How one kind of model is built. Its fields yield its form, and with their values it is a recipe."""

    key: ClassVar[str]
    title: ClassVar[str]
    summary: ClassVar[str]
    data_help: ClassVar[str]
    presets: ClassVar[dict[str, dict[str, Any]]]
    tasks: ClassVar[dict[str, str]]  # what it can build, with titles
    aliases: ClassVar[Aliases] = {}  # of its files' columns
    takes_dataset: ClassVar[bool] = False  # instead of files
    previews: ClassVar[bool] = False  # whether it has `create_preview`
    notes: ClassVar[dict[str, str]] = {}  # what to know before choosing a preset

    model: Location = Field(min_length=1, description=LOCATION_HELP)

    @classmethod
    def require_takes(cls, dataset: Dataset | None) -> None:
        if dataset and not cls.takes_dataset:
            raise InputError(f"{cls.key} is trained on files, not on a dataset. {cls.data_help}")

    @abstractmethod
    def create_jobs(self, material: Material, queue: str) -> list[Job]:
        """A fault anywhere in the material starts none."""

    def create_preview(self, material: Material, queue: str) -> Job:
        """A job that builds the training text, and trains nothing."""
        raise InputError(f"{self.key} has no training text to preview. The LoRA methods do.")
