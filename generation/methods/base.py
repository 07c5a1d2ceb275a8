from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from annotation.bulk import in_parts
from annotation.corpus.filters import Selection, Settings
from annotation.corpus.selecting import splits
from annotation.corpus.turns import Turn, turns
from annotation.errors import InputError
from annotation.models import Dataset
from generation.chat.base import Requests
from generation.jobs.progress import Progress

Loss = tuple[float, int]  # summed over a text's tokens, in natural logs, and their number


@dataclass(frozen=True)
class Input:
    """All that a generator may know of an item. Nothing in it comes from the reference."""

    key: str
    turns: list[Turn]
    situation: str = ""


def inputs_of(dataset: Dataset, ids: Sequence[int]) -> dict[int, Input]:
    items = dataset.items.values_list("pk", "key", "context", "situation")
    found = {
        pk: Input(key, turns(context, dataset.kind), situation)
        for part in in_parts(ids)
        for pk, key, context, situation in items.filter(pk__in=part)
    }
    return {pk: found[pk] for pk in sorted(found)}


@dataclass(frozen=True)
class Output:
    key: str  # of its item
    text: str  # what raters and metrics get
    details: dict[str, Any]  # the raw reply, the exact prompt, and so on


class Generator(ABC):
    """A method that is ready to work."""

    provenance: dict[str, Any]  # its model's `revision` and, if it gives losses, `vocabulary`

    def prepare(self, inputs: Sequence[Input], seed: int) -> None:  # noqa: B027
        """Earlier stages, which report their own progress."""

    @abstractmethod
    def generate(self, inputs: Sequence[Input], seed: int) -> Iterator[list[Output]]:
        """For prepared inputs. Each batch is saved before the next is asked for."""

    def losses(self, replies: Sequence[tuple[Input, str]]) -> Iterator[list[Loss]]:
        """Of each given reply to a prepared input, in order and in batches, if `gives_losses`."""
        raise NotImplementedError


class Method(Settings):
    """A generator's fields are its settings, and yield its form."""

    key: ClassVar[str]
    summary: ClassVar[str]
    presets: ClassVar[dict[str, dict[str, Any]]]
    notes: ClassVar[dict[str, str]] = {}  # what to know before choosing a preset
    gives_losses: ClassVar[bool] = True

    def settled(self, dataset: Dataset) -> Self:
        """With every open choice made. Raises InputError if it cannot run on this dataset."""
        return self

    def held_out(self, dataset: Dataset, selection: Selection) -> Selection:
        """Narrowed to items that it has not learned from, unless a split or a sample was chosen."""
        return selection.held_out(splits(dataset))

    def caveats(self, dataset: Dataset, items: Sequence[int]) -> list[str]:
        """What every table must say beside a run on these items."""
        return []

    @abstractmethod
    def load(self, dataset: Dataset, progress: Progress) -> Generator:
        """Import heavy libraries in here."""

    def requests(self, dataset: Dataset, inputs: Sequence[Input], progress: Progress) -> Requests:
        """What a run would send to a chat model, found without asking it."""
        raise InputError(f"{self.key} uses no chat model, so there are no tokens to count.")
