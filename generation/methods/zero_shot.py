"""An instruction and the conversation, given to a causal language model that was not tuned for the task."""

import re
from collections.abc import Iterator, Sequence

from pydantic import Field

from annotation.names import Text
from generation.methods.base import Batch, Input, Method, Output

INSTRUCTION = (
    "You are a caring friend. Reply to what the other person said last in one or two short sentences that "
    "show you understand how they feel."
)
NEXT_TURN = re.compile(r"\n\s*(?:Speaker|Listener):")
WHOLE_SENTENCES = re.compile(r".*[.!?…][\"”’)]*(?=\s|$)", re.DOTALL)


class ZeroShot(Method):
    key = "zero-shot"
    summary = "A local Hugging Face model replies from an instruction alone."
    presets = {
        "small": {"model": "HuggingFaceTB/SmolLM2-135M-Instruct"},
        "paper": {"model": "meta-llama/Meta-Llama-3-8B", "four_bit": True, "max_new_tokens": 128},
    }

    instruction: Text = Field(INSTRUCTION, json_schema_extra={"multiline": True})
    max_new_tokens: int = Field(64, ge=1, le=2048, title="Longest reply, in tokens")
    temperature: float = Field(0, ge=0, le=2, description="0 always takes the likeliest token.")
    batch_size: int = Field(16, ge=1, le=512)
    four_bit: bool = Field(False, title="Load the model in 4 bits (NF4)")

    def generate(self, inputs: Sequence[Input], seed: int) -> Iterator[Batch]:
        from generation.causal_model import CausalModel

        model = CausalModel(self.model, self.four_bit)
        prompts = [
            (one.item, model.prompt(self.instruction, one.turns, self.max_new_tokens)) for one in inputs
        ]
        prompts.sort(key=lambda entry: len(entry[1].tokens))  # similar lengths waste the least on padding
        for start in range(0, len(prompts), self.batch_size):
            batch = prompts[start : start + self.batch_size]
            replies = model.complete(
                [p for _, p in batch], self.max_new_tokens, self.temperature, seed + start
            )
            outputs = [
                Output(
                    item,
                    clean_reply(raw, cut_off),
                    {"raw": raw, "cut_off": cut_off, "prompt": prompt.text, "shortened": prompt.shortened},
                )
                for (item, prompt), (raw, cut_off) in zip(batch, replies, strict=True)
            ]
            yield Batch(outputs, model.provenance)


def clean_reply(raw: str, cut_off: bool) -> str:
    """One turn, without the half sentence that would show raters which system ran out of tokens."""
    text, *rest = NEXT_TURN.split(raw, maxsplit=1)
    if cut_off and not rest and (whole := WHOLE_SENTENCES.match(text)):
        text = whole[0]
    return text.strip()
