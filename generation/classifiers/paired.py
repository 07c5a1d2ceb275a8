"""EPITOME's model (Sharma et al. 2020): a trained encoder for the reply attends to a frozen one for the post.

One head gives the level, and another marks the reply's tokens that are its rationale. Attention skips
padding, so a level does not depend on the batch.
"""

import copy
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import torch
from safetensors.torch import load_model as load_weights
from safetensors.torch import save_model
from torch import nn
from transformers import AutoModel

from generation.classifiers.base import BATCH, Card, Classifier, Encoded
from generation.classifiers.examples import Example
from generation.devices import best_device
from generation.jobs.progress import Progress
from generation.loading import IGNORED, guarded, load_config, load_model, load_tokenizer
from generation.locations import Located
from generation.tensors import padded

WEIGHTS = "model.safetensors"
RATIONALE_WEIGHT = 0.5
DROPOUT = 0.1


class _Network(nn.Module):  # type: ignore[misc]
    def __init__(self, encoder: Any, levels: int) -> None:
        super().__init__()
        width = encoder.config.hidden_size
        self.responder, self.seeker = encoder, copy.deepcopy(encoder).requires_grad_(False)
        self.attention = nn.MultiheadAttention(width, num_heads=1, dropout=DROPOUT, batch_first=True)
        self.dropout = nn.Dropout(DROPOUT)
        self.level = nn.Sequential(nn.Linear(width, width), nn.ReLU(), self.dropout, nn.Linear(width, levels))
        self.rationale = nn.Linear(width, 2)

    def forward(self, posts: list[Any], reply: dict[str, Any]) -> tuple[Any, Any]:
        own = self.responder(**reply).last_hidden_state
        seeker = nn.utils.rnn.pad_sequence(posts, batch_first=True)
        padding = (torch.arange(seeker.shape[1]) >= torch.tensor(list(map(len, posts)))[:, None]).to(
            own.device
        )
        heard = self.attention(own, seeker, seeker, key_padding_mask=padding, need_weights=False)[0]
        both = self.dropout(own + self.dropout(heard))
        return self.level(both[:, 0]), self.rationale(both)


class PairedEncoders(Classifier):
    @classmethod
    def untrained(cls, source: Located, card: Card) -> Self:
        encoder = load_model(AutoModel, source, "a text encoder", new=("pooler",))
        return cls(card, load_tokenizer(source), _Network(encoder, len(card.labels)).to(best_device()))

    @classmethod
    def trained(cls, source: Located, card: Card) -> Self:
        config = load_config(source)
        with guarded(source, "an EPITOME classifier"):
            network = _Network(AutoModel.from_config(config, trust_remote_code=False), len(card.labels))
            load_weights(network, source.folder / WEIGHTS)
        return cls(card, load_tokenizer(source), network.to(best_device()))

    def tokens(self, example: Example) -> dict[str, list[int]]:
        reply = self.cut(example.text, return_offsets_mapping=True)
        spans = example.rationales
        marks = [
            IGNORED if spans is None or start == end else int(any(a < end and start < b for a, b in spans))
            for start, end in reply["offset_mapping"]
        ]
        return {
            "input_ids": reply["input_ids"],
            "post": self.cut(example.context)["input_ids"],
            "marks": marks,
        }

    def prepare(self, rows: Sequence[Encoded], progress: Progress) -> None:
        """Every system replies to the same posts, so each is read once."""
        posts = sorted({tuple(one.tokens["post"]) for one in rows}, key=lambda post: (-len(post), post))
        self._posts: dict[tuple[int, ...], Any] = {}
        for batch, states in progress.batches(posts, BATCH, self._read):
            self._posts.update(zip(batch, states, strict=True))

    def _read(self, posts: Sequence[tuple[int, ...]]) -> list[Any]:
        states = self.model.seeker.eval()(**padded(posts, self.tokenizer.pad_token_id, self.device))
        return [own[: len(post)] for own, post in zip(states.last_hidden_state, posts, strict=True)]

    def forward(self, batch: Sequence[Encoded]) -> tuple[Any, Any]:
        def column(name: str, padding: int | None) -> dict[str, Any]:
            return padded([one.tokens[name] for one in batch], padding, self.device)

        posts = [tuple(one.tokens["post"]) for one in batch]
        read = self._read(posts) if self.model.training else [self._posts[post] for post in posts]
        levels, rationales = self.model(read, column("input_ids", self.tokenizer.pad_token_id))
        marks = column("marks", IGNORED)["input_ids"]
        by_token = nn.functional.cross_entropy(rationales.transpose(1, 2), marks, reduction="none")
        by_reply = by_token.sum(1) / torch.clamp((marks != IGNORED).sum(1), min=1)
        return levels, RATIONALE_WEIGHT * by_reply.sum()

    def save_weights(self, folder: Path) -> None:
        save_model(self.model, str(folder / WEIGHTS))
        self.model.responder.config.save_pretrained(folder)
