from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from pydantic import Field

from annotation.corpus.filters import Settings
from annotation.corpus.turns import Turn
from generation.jobs.progress import Progress
from generation.locations import LOCATION_HELP, Located, Location

Loss = tuple[float, int]  # summed over a text's tokens, in natural logs, and their number


@dataclass(frozen=True)
class Input:
    """All that a generator may know of an item. Nothing in it comes from the reference."""

    key: str
    turns: list[Turn]


@dataclass(frozen=True)
class Output:
    key: str  # of its item
    text: str  # what raters and metrics get
    details: dict[str, Any]  # the raw reply, the exact prompt, and so on


class Generator(ABC):
    """A method with its model loaded."""

    vocabulary: str  # equal for two models that split text into the same tokens

    @abstractmethod
    def generate(self, inputs: Sequence[Input], seed: int) -> Iterator[list[Output]]:
        """Each batch is saved before the next is asked for."""

    @abstractmethod
    def losses(self, replies: Sequence[tuple[Input, str]]) -> Iterator[list[Loss]]:
        """Of each given reply, in order and in batches, after the prompt that `generate` would use."""


class Method(Settings):
    """A generator's fields are its settings, and yield its form."""

    key: ClassVar[str]
    summary: ClassVar[str]
    presets: ClassVar[dict[str, dict[str, Any]]]

    model: Location = Field(min_length=1, description=LOCATION_HELP)

    @abstractmethod
    def load(self, source: Located, progress: Progress) -> Generator:
        """Import heavy libraries in here."""
