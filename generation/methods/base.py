from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from pydantic import Field

from annotation.corpus.filters import Settings
from annotation.corpus.turns import Turn
from annotation.names import Name


@dataclass(frozen=True)
class Input:
    """All that a generator may know of an item. Nothing in it comes from the reference."""

    item: int
    turns: list[Turn]


@dataclass(frozen=True)
class Output:
    item: int
    text: str  # what raters and metrics get
    details: dict[str, Any]  # the raw reply, the exact prompt, and so on


@dataclass(frozen=True)
class Batch:
    outputs: list[Output]
    provenance: dict[str, Any]


class Method(Settings):
    """A generator's fields are its settings, and yield its form."""

    key: ClassVar[str]
    summary: ClassVar[str]
    presets: ClassVar[dict[str, dict[str, Any]]]

    model: Name = Field(description="A Hugging Face model id or, for site administrators, a folder.")

    @abstractmethod
    def generate(self, inputs: Sequence[Input], seed: int) -> Iterator[Batch]:
        """Each batch is saved before the next is asked for. Import heavy libraries in here."""
