from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import ClassVar

from annotation.corpus.filters import Settings

Values = dict[str, float | None]
Scorer = Callable[[Sequence[str]], Values]  # from one system's output for each item


class Metric(Settings):
    """A metric's fields are its settings."""

    key: ClassVar[str]
    title: ClassVar[str]
    columns: ClassVar[dict[str, str]]  # the names of its values, with their headings
    needs_references: ClassVar[bool] = False

    @abstractmethod
    def scorer(self, references: Sequence[Sequence[str]]) -> Scorer:
        """Given each item's references, does the work that all systems share."""

    @abstractmethod
    def method(self) -> dict[str, str]:
        """Whatever else, besides the settings, decides the values."""

    def signature(self) -> str:
        return "|".join(f"{name}:{value}" for name, value in (self.model_dump() | self.method()).items())
