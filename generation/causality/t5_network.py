"""Fu et al.'s T5 with one, two or three encoders. Importing this needs the `models` extra.

The encoders' outputs are joined along the token axis, with their masks, and then pass the linear layer. The
emotion head reads the masked means of the context and of what the user wants and feels.
"""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import orjson
import torch
from safetensors.torch import load_model as load_weights
from safetensors.torch import save_model
from torch import nn
from transformers import (
    GenerationConfig,
    LogitsProcessorList,
    T5ForConditionalGeneration,
    TopKLogitsWarper,
)
from transformers.modeling_outputs import BaseModelOutput

from annotation.errors import InputError, quoted
from generation.decoding import Sampler
from generation.devices import best_device
from generation.loading import IGNORED, guarded, load_config, load_model, load_tokenizer
from generation.locations import Located
from generation.tensors import masked_mean, padded

WEIGHTS, CARD = "model.safetensors", "t5.json"
LONGEST_INPUT, LONGEST_REPLY = 256, 128  # tokens


@dataclass(frozen=True)
class Exchange:
    texts: Sequence[str]  # one for each encoder
    reply: str = ""
    emotion: str = ""


class Network(nn.Module):  # type: ignore[misc]
    def __init__(self, t5: Any, tokenizer: Any, encoders: int, emotions: list[str]) -> None:
        super().__init__()
        width = t5.config.d_model
        self.t5, self.tokenizer, self.emotions = t5, tokenizer, emotions
        tokenizer.truncation_side = "left"  # a long conversation keeps its end
        t5.generation_config = GenerationConfig()  # only recorded settings may shape the output
        # Each has its own layers. All share the token embeddings, as T5's encoder and decoder do.
        words = {id(t5.shared.weight): t5.shared.weight}
        self.others = nn.ModuleList(copy.deepcopy(t5.encoder, dict(words)) for _ in range(encoders - 1))
        self.fusion = nn.Linear(width, width)
        nn.init.eye_(self.fusion.weight)  # so that a pretrained decoder starts with what it knows
        nn.init.zeros_(self.fusion.bias)
        self.emotion = nn.Linear(width * min(encoders, 2), max(len(emotions), 1))
        self.to(best_device()).eval()

    @classmethod
    def untrained(
        cls, source: Located, pretrained: bool, encoders: int, emotions: list[str], seed: int
    ) -> Self:
        if (config := load_config(source)).model_type != "t5":
            raise InputError(f"{quoted(source.name, 200)} is a {config.model_type} model, not a T5.")
        torch.manual_seed(seed)
        t5 = (
            load_model(T5ForConditionalGeneration, source, "a T5")
            if pretrained
            else T5ForConditionalGeneration(config)
        )
        return cls(t5, load_tokenizer(source), encoders, emotions)

    @classmethod
    def trained(cls, source: Located) -> Self:
        t5, tokenizer = T5ForConditionalGeneration(load_config(source)), load_tokenizer(source)
        with guarded(source, "a trained T5"):
            card = orjson.loads((source.folder / CARD).read_bytes())
            if not card.pop("tied"):
                t5.lm_head.weight = nn.Parameter(t5.lm_head.weight.detach().clone())
            load_weights(network := cls(t5, tokenizer, **card), source.folder / WEIGHTS)
        return network

    def save(self, folder: Path) -> None:
        save_model(self, str(folder / WEIGHTS))
        self.t5.config.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)
        card = {"encoders": len(self.others) + 1, "emotions": self.emotions}
        (folder / CARD).write_bytes(
            orjson.dumps(card | {"tied": self.t5.lm_head.weight is self.t5.shared.weight})
        )

    def _tokens(self, texts: list[str], **limit: Any) -> list[list[int]]:
        rows: list[list[int]] = self.tokenizer(texts, split_special_tokens=True, **limit)["input_ids"]
        return rows

    def _encode(self, batch: Sequence[Exchange]) -> tuple[dict[str, Any], Any]:
        """The decoder's input, and the emotions' logits."""
        states, masks = [], []
        for n, encoder in enumerate([self.t5.encoder, *self.others]):
            rows = self._tokens([one.texts[n] for one in batch], truncation=True, max_length=LONGEST_INPUT)
            tokens = padded(rows, self.tokenizer.pad_token_id, self.t5.device)
            states.append(encoder(**tokens).last_hidden_state)
            masks.append(tokens["attention_mask"])
        emotions = self.emotion(torch.cat(list(map(masked_mean, states[:2], masks[:2], strict=True)), -1))
        fused = BaseModelOutput(last_hidden_state=self.fusion(torch.cat(states, 1)))
        return {"encoder_outputs": fused, "attention_mask": torch.cat(masks, 1)}, emotions

    def losses(
        self, batch: Sequence[Exchange], with_end: bool = True
    ) -> tuple[Any, list[int], Any, list[str]]:
        """For each: its reply's summed loss and tokens, its emotion's loss, and the likeliest emotion."""
        encoded, emotions = self._encode(batch)
        replies = [[*row[:-1][:LONGEST_REPLY], row[-1]] for row in self._tokens([one.reply for one in batch])]
        labels = padded(replies, IGNORED, self.t5.device)["input_ids"]
        starts = self.t5.prepare_decoder_input_ids_from_labels(labels)
        logits = self.t5(**encoded, decoder_input_ids=starts, use_cache=False).logits
        if not with_end:
            labels = labels.masked_fill(labels == self.tokenizer.eos_token_id, IGNORED)
        by_token = nn.functional.cross_entropy(logits.flatten(0, 1), labels.flatten(), reduction="none")
        truth = [
            self.emotions.index(one.emotion) if one.emotion in self.emotions else IGNORED for one in batch
        ]
        felt = nn.functional.cross_entropy(
            emotions, torch.tensor(truth, device=self.t5.device), reduction="none"
        )
        return (
            by_token.view_as(labels).sum(1),
            (labels != IGNORED).sum(1).tolist(),
            felt,
            self._named(emotions),
        )

    def _named(self, logits: Any) -> list[str]:
        return [(self.emotions or [""])[index] for index in logits.argmax(-1).tolist()]

    def reply(
        self, batch: Sequence[Exchange], seeds: Sequence[str], limit: int, top_k: int, temperature: float
    ) -> list[tuple[str, bool, str]]:
        """For each exchange: a reply, whether it was cut off, and the likeliest emotion."""
        names = ("decoder_start_token_id", "eos_token_id", "pad_token_id")
        config = GenerationConfig(
            max_new_tokens=limit, **{name: getattr(self.t5.config, name) for name in names}
        )
        steering = LogitsProcessorList(
            [TopKLogitsWarper(top_k), Sampler(seeds, temperature)] if temperature else []
        )
        with torch.inference_mode():
            encoded, emotions = self._encode(batch)
            rows = self.t5.generate(**encoded, generation_config=config, logits_processor=steering).tolist()
        texts = self.tokenizer.batch_decode(rows, skip_special_tokens=True)
        return [
            (text.replace("\0", ""), config.eos_token_id not in row, emotion)
            for text, row, emotion in zip(texts, rows, self._named(emotions), strict=True)
        ]
