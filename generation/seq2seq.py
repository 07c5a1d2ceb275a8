"""A local sequence-to-sequence model. Importing this needs the `models` extra."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from transformers import AutoModelForSeq2SeqLM, GenerationConfig

from generation.loading import IGNORED, load_model, load_tokenizer
from generation.locations import Located
from generation.tensors import padded

OWN_TOKENS = ["decoder_start_token_id", "bos_token_id", "eos_token_id", "pad_token_id", "forced_bos_token_id"]


class Seq2Seq:
    special_tokens_as_text = True

    def __init__(self, source: Located, longest: int) -> None:
        self.model = load_model(AutoModelForSeq2SeqLM, source, "a sequence-to-sequence model")
        self.tokenizer, self.longest = load_tokenizer(source), longest
        tokens = {name: getattr(self.model.generation_config, name) for name in OWN_TOKENS}
        # Only recorded settings may shape the output.
        self.model.generation_config = GenerationConfig(**tokens)

    def encode(self, texts: Sequence[str]) -> dict[str, Any]:
        cut = {"truncation": True, "max_length": self.longest}
        rows = self.tokenizer(list(texts), split_special_tokens=self.special_tokens_as_text, **cut)[
            "input_ids"
        ]
        return padded(rows, self.tokenizer.pad_token_id, self.model.device)

    def answer_loss(self, texts: Sequence[str], answers: Sequence[str]) -> tuple[Any, int]:
        """The summed loss of the answers' tokens, and their number."""
        rows = self.tokenizer(list(answers))["input_ids"]
        labels, count = padded(rows, IGNORED, self.model.device)["input_ids"], sum(map(len, rows))
        return self.model(**self.encode(texts), labels=labels).loss * count, count

    def save(self, folder: Path) -> None:
        self.model.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)
