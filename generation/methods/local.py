"""What the methods that prompt a local causal model share: zero-shot, and the LoRA adapters."""

import re
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from pydantic import Field

from generation.figurative.tags import without_tags
from generation.jobs.progress import Progress
from generation.locations import Located
from generation.methods.base import Generator, Input, Loss, Method, Output
from generation.requirements import require_memory

if TYPE_CHECKING:
    from generation.prompting import Prompt

NEXT_TURN = re.compile(r"\n\s*(?:Speaker|Listener):")
WHOLE_SENTENCES = re.compile(r".*[.!?…][\"”’)]*(?=\s|$)", re.DOTALL)
SCORING_BATCH = 16  # at most: every token of a reference has a row of logits


class LocalMethod(Method):
    max_new_tokens: int = Field(64, ge=1, le=2048, title="Longest reply, in tokens")
    temperature: float = Field(0, ge=0, le=2, description="0 always takes the likeliest token.")
    batch_size: int = Field(16, ge=1, le=512)


class LocalGenerator(Generator):
    writes_tags = True

    def __init__(
        self, settings: LocalMethod, name: str, four_bit: bool, adapter: Located | None, progress: Progress
    ) -> None:
        from generation.causal_model import is_shared, shared_model

        if not is_shared(name, four_bit):
            require_memory(name, four_bit, progress)
        source = progress.locate(name)
        progress.begin("Loading the model")
        self.decoding, self.progress, self.model = settings, progress, shared_model(source, four_bit)
        self.model.use(adapter, may_unpack=not progress.halvings)
        self.provenance = {"revision": source.revision, "vocabulary": self.model.vocabulary}

    @abstractmethod
    def prompt(self, one: Input, reserve: int) -> tuple[Prompt, dict[str, Any]]:
        """With room for `reserve` more tokens; and what to record about it."""

    def generate(self, inputs: Sequence[Input], seed: int) -> Iterator[list[Output]]:
        chosen = self.decoding
        prompts = {one.key: self.prompt(one, chosen.max_new_tokens) for one in inputs}
        # Similar lengths waste the least on padding. If the longest fit in memory, the rest will.
        order = sorted(prompts, key=lambda key: -len(prompts[key][0].tokens))

        def output(key: str, raw: str, cut_off: bool) -> Output:
            (prompt, details), text = prompts[key], without_tags(raw) if self.writes_tags else raw
            details |= {"raw": raw, "cut_off": cut_off, "prompt": prompt.text, "shortened": prompt.shortened}
            return Output(key, clean_reply(text, cut_off), details | {"tagged": text != raw})

        def complete(keys: Sequence[str]) -> list[Output]:
            own, seeds = [prompts[key][0] for key in keys], [f"{seed}:{key}" for key in keys]
            replies = self.model.complete(own, chosen.max_new_tokens, chosen.temperature, seeds)
            return [output(key, *reply) for key, reply in zip(keys, replies, strict=True)]

        return (outputs for _, outputs in self.progress.batches(order, chosen.batch_size, complete))

    def losses(self, replies: Sequence[tuple[Input, str]]) -> Iterator[list[Loss]]:
        scored = ((one, self.model.scored_tokens(text)) for one, text in replies)
        exchanges = [(self.prompt(one, len(own))[0].tokens, own) for one, own in scored]
        size = min(self.decoding.batch_size, SCORING_BATCH)
        return (found for _, found in self.progress.batches(exchanges, size, self.model.losses))


def clean_reply(raw: str, cut_off: bool) -> str:
    """One turn, without the half sentence that would show raters which system ran out of tokens."""
    text, *rest = NEXT_TURN.split(raw, maxsplit=1)
    if cut_off and not rest and (whole := WHOLE_SENTENCES.match(text)):
        text = whole[0]
    return text.strip()
