"""LoRA training and generation as their libraries' own guides write them. Neither side downloads kernels."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from bitsandbytes.optim import AdamW8bit
from peft import LoraConfig, PeftModel, get_peft_model
from transformers import (
    AutoModelForCausalLM,
    AutoTokenizer,
    BitsAndBytesConfig,
    get_linear_schedule_with_warmup,
    pipeline,
)

Exchange = tuple[list[int], list[int]]
DEVICE, TYPE = ("cuda", torch.bfloat16) if torch.cuda.is_available() else ("cpu", torch.float32)
PAPER_RATE = 5e-5


def four_bit(name: str) -> Any:
    nf4 = BitsAndBytesConfig(load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_compute_dtype=TYPE)
    return AutoModelForCausalLM.from_pretrained(
        name, quantization_config=nf4, dtype=TYPE, device_map=DEVICE, use_kernels=False
    )


def _loss(model: Any, exchange: Exchange) -> Any:
    prompt, reply = exchange
    rows = torch.tensor([[prompt + reply], [[-100] * len(prompt) + reply]], device=DEVICE)
    return model(input_ids=rows[0], labels=rows[1], use_cache=False).loss


def train(name: str, exchanges: Sequence[Exchange], folder: Path) -> float:
    """The seconds of one epoch of the paper's recipe, without gradient checkpointing, which is slower."""
    torch.manual_seed(1)
    shape = LoraConfig("CAUSAL_LM", r=16, lora_alpha=16, lora_dropout=0, target_modules="all-linear")
    model = get_peft_model(four_bit(name), shape).train()
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    optimizer = AdamW8bit(weights, lr=PAPER_RATE, weight_decay=0.01)
    schedule = get_linear_schedule_with_warmup(optimizer, len(exchanges) // 10, len(exchanges))
    _loss(model, exchanges[0]).backward()  # the first use of a device is not timed, on either side
    start = time.perf_counter()
    for exchange in exchanges:
        optimizer.zero_grad()
        with torch.autocast(DEVICE, torch.bfloat16, enabled=DEVICE == "cuda"):
            loss = _loss(model, exchange)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(weights, 1.0)
        optimizer.step()
        schedule.step()
    loss.item()
    seconds = time.perf_counter() - start
    model.save_pretrained(folder)
    return seconds


class Peer:
    def __init__(self, name: str, adapter: Path, limit: int, temperature: float) -> None:
        self.model = PeftModel.from_pretrained(four_bit(name), adapter).eval()
        self.tokenizer = AutoTokenizer.from_pretrained(name, padding_side="left")
        self.decoding = {"max_new_tokens": limit, "do_sample": True, "temperature": temperature, "top_k": 0}

    def one_at_a_time(self, prompts: Sequence[str]) -> list[str]:
        replies = []
        for prompt in prompts:
            tokens = self.tokenizer(prompt, return_tensors="pt", add_special_tokens=False).to(DEVICE)
            written = self.model.generate(**tokens, **self.decoding)[0, tokens["input_ids"].shape[1] :]
            replies.append(self.tokenizer.decode(written, skip_special_tokens=True))
        return replies

    def batched(self, prompts: Sequence[str], size: int) -> list[str]:
        write = pipeline("text-generation", self.model, tokenizer=self.tokenizer, batch_size=size)
        found = write(list(prompts), return_full_text=False, add_special_tokens=False, **self.decoding)
        return [one[0]["generated_text"] for one in found]

    def perplexity(self, exchanges: Sequence[Exchange]) -> float:
        with torch.inference_mode():
            total = sum(_loss(self.model, one) * len(one[1]) for one in exchanges)
        return float(torch.exp(total / sum(len(reply) for _, reply in exchanges)))
