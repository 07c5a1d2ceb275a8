"""An instruction and the conversation, given to a causal language model that was not tuned for the task."""

import re
from collections.abc import Iterator, Sequence

from pydantic import Field

from annotation.models import Dataset
from annotation.names import Text
from generation.jobs.progress import Progress
from generation.locations import LOCATION_HELP, Located, Location
from generation.methods.base import Generator, Input, Loss, Method, Output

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

    model: Location = Field(min_length=1, description=LOCATION_HELP)
    instruction: Text = Field(INSTRUCTION, json_schema_extra={"multiline": True})
    max_new_tokens: int = Field(64, ge=1, le=2048, title="Longest reply, in tokens")
    temperature: float = Field(0, ge=0, le=2, description="0 always takes the likeliest token.")
    batch_size: int = Field(16, ge=1, le=512)
    four_bit: bool = Field(False, title="Load the model in 4 bits (NF4)")

    def load(self, dataset: Dataset, progress: Progress) -> Generator:
        source = progress.locate(self.model)
        progress.begin("Loading the model")
        return _Loaded(self, source, progress)


class _Loaded(Generator):
    def __init__(self, settings: ZeroShot, source: Located, progress: Progress) -> None:
        from generation.causal_model import CausalModel

        self.settings, self.progress = settings, progress
        self.model = CausalModel(source, settings.four_bit)
        self.provenance = {"revision": source.revision, "vocabulary": self.model.vocabulary}

    def generate(self, inputs: Sequence[Input], seed: int) -> Iterator[list[Output]]:
        chosen, model = self.settings, self.model
        prompts = {
            one.key: model.prompt(chosen.instruction, one.turns, chosen.max_new_tokens) for one in inputs
        }
        # Similar lengths waste the least on padding. If the longest fit in memory, the rest will.
        order = sorted(prompts, key=lambda key: -len(prompts[key].tokens))

        def complete(keys: Sequence[str]) -> list[tuple[str, bool]]:
            seeds = [f"{seed}:{key}" for key in keys]
            return model.complete(
                [prompts[key] for key in keys], chosen.max_new_tokens, chosen.temperature, seeds
            )

        for keys, replies in self.progress.batches(order, chosen.batch_size, complete):
            yield [
                Output(
                    key,
                    clean_reply(raw, cut_off),
                    {
                        "raw": raw,
                        "cut_off": cut_off,
                        "prompt": prompts[key].text,
                        "shortened": prompts[key].shortened,
                    },
                )
                for key, (raw, cut_off) in zip(keys, replies, strict=True)
            ]

    def losses(self, replies: Sequence[tuple[Input, str]]) -> Iterator[list[Loss]]:
        exchanges = [self.model.exchange(self.settings.instruction, one.turns, text) for one, text in replies]
        for _, found in self.progress.batches(exchanges, self.settings.batch_size, self.model.losses):
            yield found


def clean_reply(raw: str, cut_off: bool) -> str:
    """One turn, without the half sentence that would show raters which system ran out of tokens."""
    text, *rest = NEXT_TURN.split(raw, maxsplit=1)
    if cut_off and not rest and (whole := WHOLE_SENTENCES.match(text)):
        text = whole[0]
    return text.strip()
