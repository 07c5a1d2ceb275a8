"""A local Hugging Face causal language model. Importing this needs the `models` extra."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from jinja2 import TemplateError
from transformers import AutoModelForCausalLM, BitsAndBytesConfig, GenerationConfig, LogitsProcessorList

from annotation.corpus.turns import Turn
from annotation.errors import InputError
from generation.decoding import LabelGuide, Sampler
from generation.devices import best_device
from generation.loading import load_model, load_tokenizer, padded, vocabulary_of
from generation.locations import Located

MAX_CONTEXT = 4096  # tokens; beyond it a batch's attention outgrows an ordinary machine's memory


@dataclass(frozen=True)
class Prompt:
    text: str
    tokens: list[int]
    shortened: bool


class CausalModel:
    def __init__(self, source: Located, four_bit: bool) -> None:
        self.device = best_device()
        options: dict[str, Any] = {} if self.device == "cpu" else {"dtype": "auto"}
        if four_bit:
            options["quantization_config"] = BitsAndBytesConfig(load_in_4bit=True, bnb_4bit_quant_type="nf4")
        self.model = load_model(AutoModelForCausalLM, source, "a causal language model", **options)
        self.tokenizer = load_tokenizer(source)
        stops = self.model.generation_config.eos_token_id
        self.stops = {*(stops if isinstance(stops, list) else [stops]), self.tokenizer.eos_token_id} - {None}
        self.model.generation_config = GenerationConfig()  # only recorded settings may shape the output
        self.tokenizer.pad_token = self.tokenizer.pad_token or self.tokenizer.eos_token
        self.vocabulary = vocabulary_of(self.tokenizer)
        self.context = min(MAX_CONTEXT, getattr(self.model.config, "max_position_embeddings", MAX_CONTEXT))

    def prompt(self, instruction: str, turns: Sequence[Turn], reserve: int) -> Prompt:
        """What does not fit beside `reserve` new tokens is cut from the start of the conversation."""
        kept = [Turn(speaker=turn["speaker"], text=self._as_plain_text(turn["text"])) for turn in turns]
        shortened = False
        while kept[-1]["text"]:
            text = self._render(instruction, kept)
            tokens = self.tokenizer(text, add_special_tokens=not self.tokenizer.chat_template)["input_ids"]
            if (excess := len(tokens) + reserve - self.context) <= 0:
                return Prompt(text, tokens, shortened)
            shortened = True
            if len(kept) > 1:
                del kept[0]
            else:
                words = kept[0]["text"]
                kept[0]["text"] = words[max(1, len(words) * excess // len(tokens)) :]
        raise InputError(f"The instruction and {reserve} new tokens fill the model's {self.context} tokens.")

    def _as_plain_text(self, text: str) -> str:
        """Users' text must not become a control token."""
        for token in self.tokenizer.added_tokens_decoder.values():
            if token.special:
                text = text.replace(token.content, f"{token.content[0]} {token.content[1:]}")
        return text

    def _render(self, instruction: str, turns: Sequence[Turn]) -> str:
        if not self.tokenizer.chat_template:
            lines = [f"{'Speaker' if turn['speaker'] else 'Listener'}: {turn['text']}" for turn in turns]
            return "\n".join([instruction, "", *lines, "Listener:"])
        messages = [
            {"role": "user" if turn["speaker"] else "assistant", "content": turn["text"]} for turn in turns
        ]
        if not turns[0]["speaker"]:  # many templates insist that the user speaks first
            messages.insert(0, {"role": "user", "content": "…"})
        try:
            return self._chat([{"role": "system", "content": instruction}, *messages])
        except TemplateError:  # some templates refuse a system message
            messages[0]["content"] = f"{instruction}\n\n{messages[0]['content']}"
            return self._chat(messages)

    def _chat(self, messages: list[dict[str, str]]) -> str:
        return str(self.tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True))

    def complete(
        self,
        prompts: Sequence[Prompt],
        limit: int,
        temperature: float,
        seeds: Sequence[str],
        labels: Sequence[str] = (),
    ) -> list[tuple[str, bool]]:
        """Each prompt's continuation, and whether it was cut off at `limit` tokens.

        With `labels`, the reply is one line for each, and the model writes only what follows them.
        """
        batch = self.tokenizer.pad(
            {"input_ids": [prompt.tokens for prompt in prompts]}, padding_side="left", return_tensors="pt"
        ).to(self.device)
        config = GenerationConfig(
            max_new_tokens=limit, eos_token_id=sorted(self.stops), pad_token_id=self.tokenizer.pad_token_id
        )
        sampling = LogitsProcessorList([Sampler(seeds, temperature)] if temperature else [])
        if labels:
            sampling.insert(0, LabelGuide(self.tokenizer, self.stops, labels, len(prompts), limit))
        with torch.inference_mode():
            rows = self.model.generate(**batch, generation_config=config, logits_processor=sampling)
        return [
            (
                self.tokenizer.decode(row, skip_special_tokens=True).replace("\0", ""),
                not self.stops & set(row),
            )
            for row in rows[:, batch["input_ids"].shape[1] :].tolist()
        ]

    def exchange(self, instruction: str, turns: Sequence[Turn], reply: str) -> tuple[list[int], list[int]]:
        """The tokens of a prompt and of a given reply to it. The reply gets at most half of the context."""
        opening = self._render(instruction, turns[-1:])
        text = " " * (not opening[-1].isspace()) + self._as_plain_text(reply.strip())
        own = self.tokenizer(text, add_special_tokens=False)["input_ids"][: self.context // 2]
        return self.prompt(instruction, turns, len(own)).tokens, own

    def losses(self, exchanges: Sequence[tuple[list[int], list[int]]]) -> list[tuple[float, int]]:
        """For each reply, the summed natural-log loss of its own tokens, and their number."""
        batch = padded(
            [prompt + reply for prompt, reply in exchanges], self.tokenizer.pad_token_id, self.device
        )
        first = min(len(prompt) for prompt, _ in exchanges) - 1  # no earlier position predicts a reply
        kept = batch["input_ids"].shape[1] - first
        with torch.inference_mode():
            logits = self.model(**batch, use_cache=False, logits_to_keep=kept).logits[:, -kept:]
        found = []
        for row, (prompt, reply) in zip(logits, exchanges, strict=True):
            own = row[len(prompt) - 1 - first :][: len(reply)].float()
            loss = torch.nn.functional.cross_entropy(
                own, torch.tensor(reply, device=own.device), reduction="sum"
            )
            found.append((float(loss), len(reply)))
        return found
