"""A sequence-to-sequence model in COMET's format. Importing this needs the `models` extra."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch

from generation.causality.commonsense import RESULTS
from generation.jobs.progress import Answers, Progress, Question
from generation.locations import Located
from generation.seq2seq import Seq2Seq

BATCH = 32
LONGEST_HEAD, LONGEST_TAIL = 64, 12  # tokens


class Comet(Seq2Seq):
    special_tokens_as_text = False  # a checkpoint may hold its relations as special tokens

    def __init__(self, source: Located, marker: bool, progress: Progress) -> None:
        super().__init__(source, LONGEST_HEAD)
        self.marker, self.progress = marker, progress
        # A long text loses its start, and never the relation after it.
        self.tokenizer.truncation_side = "left"

    def texts(self, queries: Sequence[Sequence[str]]) -> list[str]:
        return [f"{text} {relation}{' [GEN]' * self.marker}" for text, relation, *_ in queries]

    def loss(self, rows: Sequence[Sequence[str]]) -> tuple[Any, int]:
        """Of heads, relations and tails: the summed loss of the tails' tokens, and their number."""
        return self.answer_loss(self.texts(rows), [tail for _, _, tail in rows])

    def answer(self, questions: list[Question]) -> Iterator[Answers]:
        in_order = sorted(questions, key=lambda asked: -len(asked[0]))
        return (found for _, found in self.progress.batches(in_order, BATCH, self._infer))

    def _infer(self, batch: Sequence[Question]) -> Answers:
        beams = {"num_beams": RESULTS, "num_return_sequences": RESULTS, "early_stopping": True}
        with torch.inference_mode():
            rows = self.model.eval().generate(
                **self.encode(self.texts(batch)), max_new_tokens=LONGEST_TAIL, **beams
            )
        texts = [
            text.replace("\0", "") for text in self.tokenizer.batch_decode(rows, skip_special_tokens=True)
        ]
        return {asked: texts[n * RESULTS : (n + 1) * RESULTS] for n, asked in enumerate(batch)}
