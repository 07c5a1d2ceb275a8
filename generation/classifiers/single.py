"""One encoder and a head: any Hugging Face sequence classifier."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from transformers import AutoModelForSequenceClassification

from generation.classifiers.base import Card, Classifier, Encoded
from generation.classifiers.examples import Example
from generation.loading import load_config, load_model, load_tokenizer
from generation.locations import Located
from generation.tensors import padded


class SingleEncoder(Classifier):
    @classmethod
    def untrained(cls, source: Located, card: Card) -> Self:
        config = load_config(source, id2label=dict(enumerate(card.labels)))
        config.label2id = {label: number for number, label in enumerate(card.labels)}
        fresh: dict[str, Any] = {"new": ("classifier", "pooler"), "ignore_mismatched_sizes": True}
        model = load_model(AutoModelForSequenceClassification, source, "a text encoder", config, **fresh)
        return cls(card, load_tokenizer(source), model)

    @classmethod
    def trained(cls, source: Located, card: Card) -> Self:
        model = load_model(AutoModelForSequenceClassification, source, "a trained classifier")
        return cls(card, load_tokenizer(source), model)

    def tokens(self, example: Example) -> dict[str, list[int]]:
        return dict(self.cut(*[example.context] * self.card.with_context, example.text))

    def forward(self, batch: Sequence[Encoded]) -> tuple[Any, Any]:
        inputs = padded([one.tokens["input_ids"] for one in batch], self.tokenizer.pad_token_id, self.device)
        if "token_type_ids" in batch[0].tokens:
            types = padded([one.tokens["token_type_ids"] for one in batch], 0, self.device)
            inputs["token_type_ids"] = types["input_ids"]
        return self.model(**inputs).logits, 0

    def save_weights(self, folder: Path) -> None:
        self.model.save_pretrained(folder)
