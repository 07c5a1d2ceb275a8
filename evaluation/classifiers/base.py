from abc import abstractmethod
from collections.abc import Iterator
from typing import Any, ClassVar

from pydantic import Field

from annotation.files.table import Aliases, Table
from generation.classifiers.examples import Example
from generation.locations import LOCATION_HELP, Location
from generation.training.settings import TrainingSettings

SMALL_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
OWN = "checkpoint"  # the preset that takes a finished classifier
Cells = dict[str, str]  # a row, by role


class Recipe(TrainingSettings):
    """How one kind of classifier is built. Its fields are its settings, and yield its form."""

    key: ClassVar[str]
    title: ClassVar[str]
    summary: ClassVar[str]
    data_help: ClassVar[str]
    presets: ClassVar[dict[str, dict[str, Any]]]
    tasks: ClassVar[dict[str, str]]  # what it can build, with titles
    aliases: ClassVar[Aliases]
    required: ClassVar[tuple[str, ...]]

    model: Location = Field(min_length=1, description=LOCATION_HELP)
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

    def rows(self, table: Table, roles: dict[int, str]) -> Iterator[tuple[str, Example]]:
        """Each row's split, if it names one, and its example."""
        for role in self.required:
            if role not in roles.values():
                raise table.missing(role)
        for number, row in table.rows:
            cells = {role: str(row[index]).strip() for index, role in roles.items()}
            try:
                if empty := [role for role in self.required if not cells[role]]:
                    raise ValueError(f"{empty[0]} is empty")
                yield cells.get("split", ""), self.example(cells)
            except ValueError as error:
                raise table.error(number, str(error)) from None
