"""A sequence-to-sequence model in COMET's format. Importing this needs the `models` extra."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from transformers import AutoModelForSeq2SeqLM, GenerationConfig

from generation.causality.commonsense import RESULTS
from generation.jobs.progress import Answers, Progress, Question
from generation.loading import IGNORED, load_model, load_tokenizer, padded
from generation.locations import Located

BATCH = 32
LONGEST_HEAD, LONGEST_TAIL = 64, 12  # tokens
OWN_TOKENS = ["decoder_start_token_id", "bos_token_id", "eos_token_id", "pad_token_id", "forced_bos_token_id"]


class Comet:
    def __init__(self, source: Located, marker: bool, progress: Progress) -> None:
        self.model = load_model(AutoModelForSeq2SeqLM, source, "a sequence-to-sequence model")
        self.tokenizer, self.marker, self.progress = load_tokenizer(source), marker, progress
        # A long text loses its start, and never the relation after it.
        self.tokenizer.truncation_side = "left"
        tokens = {name: getattr(self.model.generation_config, name) for name in OWN_TOKENS}
        self.model.generation_config = GenerationConfig(
            **tokens
        )  # only recorded settings may shape the output

    def encode(self, queries: Sequence[Sequence[str]]) -> dict[str, Any]:
        texts = [f"{text} {relation}{' [GEN]' * self.marker}" for text, relation, *_ in queries]
        rows = self.tokenizer(texts, truncation=True, max_length=LONGEST_HEAD)["input_ids"]
        return padded(rows, self.tokenizer.pad_token_id, self.model.device)

    def loss(self, rows: Sequence[Sequence[str]]) -> tuple[Any, int]:
        """Of heads, relations and tails: the summed loss of the tails' tokens, and their number."""
        tails = self.tokenizer([tail for _, _, tail in rows])["input_ids"]
        labels = padded(tails, IGNORED, self.model.device)["input_ids"]
        count = sum(map(len, tails))
        return self.model(**self.encode(rows), labels=labels).loss * count, count

    def answer(self, questions: list[Question]) -> Iterator[Answers]:
        in_order = sorted(questions, key=lambda asked: -len(asked[0]))
        return (found for _, found in self.progress.batches(in_order, BATCH, self._infer))

    def _infer(self, batch: Sequence[Question]) -> Answers:
        beams = {"num_beams": RESULTS, "num_return_sequences": RESULTS, "early_stopping": True}
        with torch.inference_mode():
            rows = self.model.eval().generate(**self.encode(batch), max_new_tokens=LONGEST_TAIL, **beams)
        texts = [
            text.replace("\0", "") for text in self.tokenizer.batch_decode(rows, skip_special_tokens=True)
        ]
        return {asked: texts[n * RESULTS : (n + 1) * RESULTS] for n, asked in enumerate(batch)}
