"""A chat model loaded with transformers. Importing this needs the `models` extra."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict

from generation.causal_model import CausalModel
from generation.chat.base import Asking, ChatModel, Completion
from generation.jobs.progress import Answers, Progress, Question
from generation.locations import Located


class LocalChat:
    def __init__(self, source: Located, settings: ChatModel, asking: Asking, progress: Progress) -> None:
        self.model = CausalModel(source, four_bit=False)
        self.settings, self.asking, self.progress = settings, asking, progress

    def answer(self, questions: list[Question]) -> Iterator[Answers]:
        asking, prompts = self.asking, {}
        for asked in questions:
            turns = [{"speaker": n % 2 == 0, "text": text} for n, text in enumerate(asked[2:])]
            prompts[asked] = self.model.prompt(asked[1], turns, asking.limit)  # type: ignore[arg-type]
        # As an API would, rather than answer a prompt that has lost its examples.
        yield {
            asked: asdict(Completion("", "too_long", 0)) for asked in questions if prompts[asked].shortened
        }
        fitting = [asked for asked in questions if not prompts[asked].shortened]

        def complete(batch: Sequence[Question]) -> list[tuple[str, bool]]:
            own, seeds = [prompts[asked] for asked in batch], [asked[0] for asked in batch]
            return self.model.complete(
                own, asking.limit, asking.temperature, seeds, asking.labels, asking.choices
            )

        fitting.sort(key=lambda asked: -len(prompts[asked].tokens))
        for batch, replies in self.progress.batches(fitting, self.settings.concurrency, complete):
            found = {}
            for asked, (text, cut_off) in zip(batch, replies, strict=True):
                tokens = len(prompts[asked].tokens) + len(self.model.tokenizer.tokenize(text))
                found[asked] = asdict(Completion(text, "cut_off" if cut_off else "whole", tokens))
            yield found
