from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar

from annotation.corpus.filters import Settings


class Metric(Settings):
    """A metric's fields are its settings."""

    key: ClassVar[str]
    title: ClassVar[str]
    columns: ClassVar[dict[str, str]]  # the names of its values, with their headings
    needs_references: ClassVar[bool] = False

    @abstractmethod
    def score(self, outputs: Sequence[str], references: Sequence[Sequence[str]]) -> dict[str, float | None]:
        """One system's values, given each item's output and references."""

    @abstractmethod
    def method(self) -> dict[str, str]:
        """Whatever else, besides the settings, decides the values."""

    def signature(self) -> str:
        return "|".join(f"{name}:{value}" for name, value in (self.model_dump() | self.method()).items())
