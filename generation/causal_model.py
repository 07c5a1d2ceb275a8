"""A local Hugging Face causal language model. Importing this needs the `models` extra."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any

import torch
from transformers import (
    AutoModelForCausalLM,
    BitsAndBytesConfig,
    DynamicCache,
    DynamicLayer,
    GenerationConfig,
    LogitsProcessorList,
)

from generation.decoding import ChoiceGuide, LabelGuide, Sampler
from generation.devices import best_device, free_memory
from generation.loading import IGNORED, guarded, load_model
from generation.locations import Located
from generation.prompting import Exchange, Prompt, Prompter
from generation.tensors import common_start, padded

STRETCH = 8  # tokens, after which the replies that have ended leave their batch
SHARE_FOR_COPY = 0.25  # of the free memory, which an unpacked copy of the weights may take


def compute_type() -> Any:
    """For a 4-bit model. Float16 is never chosen: its gradients would underflow."""
    native = best_device() == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.bfloat16 if native else torch.float32


class CausalModel(Prompter):
    def __init__(self, source: Located, four_bit: bool) -> None:
        self.device, self.source, self.four_bit = best_device(), source, four_bit
        options: dict[str, Any] = {} if self.device == "cpu" else {"dtype": "auto"}
        if four_bit:
            nf4 = {"bnb_4bit_quant_type": "nf4", "bnb_4bit_compute_dtype": compute_type()}
            options = {
                "dtype": compute_type(),
                "quantization_config": BitsAndBytesConfig(load_in_4bit=True, **nf4),
            }
        self.model = self.base = load_model(
            AutoModelForCausalLM, source, "a causal language model", **options
        )
        super().__init__(source)
        for layer in self.base.modules():
            # On such a CPU, bitsandbytes repacks a layer at its first use into a form that has no gradient.
            if getattr(layer, "support_avx512bf16_for_cpu", False):
                layer.support_avx512bf16_for_cpu = False
        stops = self.base.generation_config.eos_token_id
        own = [self.tokenizer.eos_token_id, self.end_token]
        own += stops if isinstance(stops, list) else [stops]
        self.stops: set[int] = {token for token in own if token is not None}
        self.base.generation_config = GenerationConfig()  # only recorded settings may shape the output
        # Recurrent and windowed layers keep other state, which cannot be shared or thinned out as simply.
        layers = DynamicCache(config=self.base.config).layers
        self._plain_cache = {type(layer) for layer in layers} == {DynamicLayer}
        self.unpacked = False

    def has_room_to_unpack(self) -> bool:
        return bool(4 * self.base.num_parameters() < SHARE_FOR_COPY * free_memory())

    def use(self, adapter: Located | None, may_unpack: bool = True) -> None:
        """From now on it replies with this LoRA adapter, or with none. The base model stays as it is.

        Where memory is plentiful, the same weights are unpacked and the adapter is merged into that copy,
        which spares every token both steps. The copy is float32, since bfloat16 would round the adapter away.
        """
        from peft import PeftModel

        if isinstance(self.model, PeftModel):
            self.model.unload()
        self.model = self.base
        self.unpacked = may_unpack and self.has_room_to_unpack() and (self.four_bit or adapter is not None)
        if self.unpacked:
            copy = deepcopy(self.base)
            self.model = (copy.dequantize(torch.float32) if self.four_bit else copy).float()
        if adapter:
            with guarded(adapter, "a LoRA adapter"):
                tuned = PeftModel.from_pretrained(self.model, adapter.folder, torch_device=self.device)
            self.model = tuned.merge_and_unload() if self.unpacked else tuned
        self.model.eval()

    def complete(
        self,
        prompts: Sequence[Prompt],
        limit: int,
        temperature: float,
        seeds: Sequence[str],
        labels: Sequence[str] = (),
        choices: Sequence[Sequence[str]] = (),
    ) -> list[tuple[str, bool]]:
        """Each prompt's continuation, and whether it was cut off at `limit` tokens.

        With `labels`, the reply is one line for each, and the model writes only what follows them.
        With `choices`, that is one of the line's own.
        """
        batch = self.tokenizer.pad(
            {"input_ids": [prompt.tokens for prompt in prompts]}, padding_side="left", return_tensors="pt"
        ).to(self.device)
        sampler = Sampler(seeds, temperature)
        steering = LogitsProcessorList([sampler] if temperature else [])
        if choices:
            steering.insert(0, ChoiceGuide(self.tokenizer, min(self.stops), labels, choices, len(prompts)))
        elif labels:
            steering.insert(0, LabelGuide(self.tokenizer, self.stops, labels, len(prompts), limit))
        stretch = STRETCH if self._plain_cache and not labels else limit
        ends = {"eos_token_id": sorted(self.stops), "pad_token_id": self.tokenizer.pad_token_id}
        written: list[list[int]] = [[] for _ in prompts]
        unfinished = written
        with torch.inference_mode():
            for done in range(0, limit, stretch):
                config = GenerationConfig(
                    max_new_tokens=min(stretch, limit - done), return_dict_in_generate=True, **ends
                )
                output = self.model.generate(**batch, generation_config=config, logits_processor=steering)
                new = output.sequences[:, batch["input_ids"].shape[1] :]
                for own, tokens in zip(unfinished, new.tolist(), strict=True):
                    own += tokens
                going = [n for n, own in enumerate(unfinished) if self.stops.isdisjoint(own)]
                if not going or done + stretch >= limit:
                    break
                if len(going) < len(unfinished):
                    output.cache.reorder_cache(torch.tensor(going, device=self.device))
                    unfinished = [unfinished[n] for n in going]
                    sampler.keep(going)
                batch = {
                    "input_ids": output.sequences[going],
                    "attention_mask": torch.cat([batch["attention_mask"], torch.ones_like(new)], 1)[going],
                    "cache": output.cache,
                }
        return [
            (
                self.tokenizer.decode(own, skip_special_tokens=True).replace("\0", ""),
                self.stops.isdisjoint(own),
            )
            for own in written
        ]

    def losses(self, exchanges: Sequence[Exchange]) -> list[tuple[float, int]]:
        """For each reply, the summed natural-log loss of its own tokens, and their number."""
        with torch.no_grad():
            sums = self.token_losses(exchanges).split([len(reply) for _, reply in exchanges])
        return [(float(own.sum()), len(own)) for own in sums]

    def token_losses(self, exchanges: Sequence[Exchange]) -> Any:
        """Of the replies' tokens, one reply after another. No token of a prompt has a loss, or even logits.

        On a CPU, what all prompts start with, such as the instruction, is read once for the whole batch.
        A GPU would lose more to that second pass than it saves.
        """
        shared, reading = 0, {"use_cache": False}
        cached = self._plain_cache and not self.base.is_activation_checkpointing
        if cached and len(exchanges) > 1 and self.device == "cpu":
            shared = len(common_start([prompt[:-2] for prompt, _ in exchanges]))
        if shared:
            start = torch.tensor([exchanges[0][0][:shared]], device=self.device)
            cache = self.model(input_ids=start, use_cache=True, logits_to_keep=1).cache
            cache.reorder_cache(torch.zeros(len(exchanges), dtype=torch.long, device=self.device))
            reading = {"use_cache": True, "cache": cache}
        # Padding is on the right, where no real token can attend to it, so there is no mask.
        rows = [(prompt + reply)[shared:-1] for prompt, reply in exchanges]
        following = [[IGNORED] * (len(prompt) - 1 - shared) + reply for prompt, reply in exchanges]
        tokens, labels = (
            padded(own, padding, self.device)["input_ids"]
            for own, padding in ((rows, self.tokenizer.pad_token_id), (following, IGNORED))
        )
        scored, head = labels != IGNORED, self.model.get_output_embeddings()
        with head.register_forward_pre_hook(lambda _, states: (states[0][scored][None],)):
            logits = self.model(input_ids=tokens, **reading).logits[0]
        return torch.nn.functional.cross_entropy(logits.float(), labels[scored], reduction="none")


_shared: dict[tuple[Located, bool], CausalModel] = {}


def shared_model(source: Located, four_bit: bool) -> CausalModel:
    """One base model for all the runs of a process. Each calls `use` before it begins."""
    if (source, four_bit) not in _shared:
        _shared.clear()
        _shared[source, four_bit] = CausalModel(source, four_bit)
    return _shared[source, four_bit]


def is_shared(name: str, four_bit: bool) -> bool:
    return any((source.name, packed) == (name, four_bit) for source, packed in _shared)
