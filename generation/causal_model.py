"""A local Hugging Face causal language model. Importing this needs the `models` extra."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub import try_to_load_from_cache
from jinja2 import TemplateError
from transformers import AutoModelForCausalLM, AutoTokenizer, BitsAndBytesConfig, GenerationConfig

from annotation.corpus.turns import Turn
from annotation.errors import InputError, quoted

MAX_CONTEXT = 4096  # tokens; beyond it a batch's attention outgrows an ordinary machine's memory


@dataclass(frozen=True)
class Prompt:
    text: str
    tokens: list[int]
    shortened: bool


def best_device() -> str:
    return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"


def _revision(name: str) -> str:
    """The commit of the downloaded model, which names its folder in the hub's cache."""
    cached = None if Path(name).is_dir() else try_to_load_from_cache(name, "config.json")
    return Path(cached).parent.name if isinstance(cached, str) else "local folder"


class CausalModel:
    def __init__(self, name: str, four_bit: bool) -> None:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self.device = best_device()
        dtype = torch.float32 if self.device == "cpu" else "auto"
        options: dict[str, Any] = {"dtype": dtype, "device_map": self.device}
        if four_bit:
            options["quantization_config"] = BitsAndBytesConfig(load_in_4bit=True, bnb_4bit_quant_type="nf4")
        try:
            # Neither code from the model's repository nor a pickle is ever run.
            self.tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            self.model = AutoModelForCausalLM.from_pretrained(
                name, trust_remote_code=False, use_safetensors=True, **options
            )
        except (OSError, ValueError) as error:
            raise InputError(
                f"Could not load {quoted(name, 200)} as a causal language model with safetensors weights. "
                f"Check the name; a gated model needs HF_TOKEN. Details: {str(error).splitlines()[0]}"
            ) from None
        stops = self.model.generation_config.eos_token_id
        self.stops = {*(stops if isinstance(stops, list) else [stops]), self.tokenizer.eos_token_id} - {None}
        self.model.generation_config = GenerationConfig()  # only recorded settings may shape the output
        self.tokenizer.pad_token = self.tokenizer.pad_token or self.tokenizer.eos_token
        self.context = min(MAX_CONTEXT, getattr(self.model.config, "max_position_embeddings", MAX_CONTEXT))
        self.provenance = {
            "revision": _revision(name),
            "device": self.device,
            "torch": version("torch"),
            "transformers": version("transformers"),
        }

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
        self, prompts: Sequence[Prompt], limit: int, temperature: float, seed: int
    ) -> list[tuple[str, bool]]:
        """Each prompt's continuation, and whether it was cut off at `limit` tokens."""
        torch.manual_seed(seed)
        batch = self.tokenizer.pad(
            {"input_ids": [prompt.tokens for prompt in prompts]}, padding_side="left", return_tensors="pt"
        ).to(self.device)
        sampling = {"do_sample": True, "temperature": temperature, "top_k": 0} if temperature else {}
        config = GenerationConfig(
            max_new_tokens=limit,
            eos_token_id=sorted(self.stops),
            pad_token_id=self.tokenizer.pad_token_id,
            **sampling,
        )
        with torch.inference_mode():
            rows = self.model.generate(**batch, generation_config=config)[:, batch["input_ids"].shape[1] :]
        return [
            (
                self.tokenizer.decode(row, skip_special_tokens=True).replace("\0", ""),
                not self.stops & set(row),
            )
            for row in rows.tolist()
        ]
