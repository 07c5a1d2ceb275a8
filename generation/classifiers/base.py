"""What both kinds of classifier share. Importing this needs the `models` extra."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from pydantic import BaseModel

from generation.classifiers.examples import Example
from generation.jobs.progress import Progress

CARD = "classifier.json"
BATCH = 64
ROUND = 2048  # examples that are sorted by length together


class Card(BaseModel):
    """How a stored classifier reads its input."""

    task: str = ""  # such as "emotion"
    labels: list[str]
    max_tokens: int
    lower_case: bool = False
    with_context: bool = False
    two_encoders: bool = False


@dataclass(frozen=True)
class Encoded:
    tokens: dict[str, list[int]]
    label: int = -1

    def __len__(self) -> int:
        return len(self.tokens["input_ids"])


class Classifier(ABC):
    def __init__(self, card: Card, tokenizer: Any, model: Any) -> None:
        self.card, self.tokenizer, self.model = card, tokenizer, model.eval()
        self.device = next(model.parameters()).device

    @abstractmethod
    def tokens(self, example: Example) -> dict[str, list[int]]: ...

    @abstractmethod
    def forward(self, batch: Sequence[Encoded]) -> tuple[Any, Any]:
        """The logits of the labels, and any further loss, summed over the batch."""

    @abstractmethod
    def save_weights(self, folder: Path) -> None: ...

    def cut(self, *texts: str, **options: Any) -> Any:
        cased = (text.strip().lower() if self.card.lower_case else text.strip() for text in texts)
        limit = {"truncation": True, "max_length": self.card.max_tokens}
        return self.tokenizer(*cased, split_special_tokens=True, **limit, **options)

    def encode(self, examples: Sequence[Example]) -> list[Encoded]:
        numbers = {label: number for number, label in enumerate(self.card.labels)}
        return [Encoded(self.tokens(example), numbers.get(example.label, -1)) for example in examples]

    def loss(self, batch: Sequence[Encoded]) -> Any:
        return self._outcome(batch)[1]

    def _outcome(self, batch: Sequence[Encoded]) -> tuple[Any, Any]:
        logits, further = self.forward(batch)
        labels = torch.tensor([one.label for one in batch], device=self.device)
        return logits, further + torch.nn.functional.cross_entropy(
            logits, labels, ignore_index=-1, reduction="sum"
        )

    def predict(self, rows: Sequence[Encoded], progress: Progress) -> Iterator[tuple[dict[int, str], float]]:
        """For each batch, the labels by index into `rows`, and the summed loss of those with a true label."""

        def work(indexes: Sequence[int]) -> tuple[list[int], float]:
            with torch.inference_mode():
                logits, loss = self._outcome([rows[index] for index in indexes])
            return logits.argmax(-1).tolist(), loss.item()

        for start in range(0, len(rows), ROUND):
            self.prepare(rows[start : start + ROUND], progress)
            order = sorted(range(len(rows))[start : start + ROUND], key=lambda index: -len(rows[index]))
            for indexes, (chosen, loss) in progress.batches(order, BATCH, work):
                yield {index: self.card.labels[n] for index, n in zip(indexes, chosen, strict=True)}, loss

    def prepare(self, rows: Sequence[Encoded], progress: Progress) -> None:  # noqa: B027
        """Does the work that the next rows to predict have in common."""

    def save(self, folder: Path) -> None:
        self.save_weights(folder)
        self.tokenizer.save_pretrained(folder)
        (folder / CARD).write_text(self.card.model_dump_json(indent=2))
