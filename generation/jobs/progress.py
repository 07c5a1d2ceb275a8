"""What long work reports to, and how it stays within memory. Jobs store the reports; commands draw them."""

import gc
import hashlib
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import orjson

from annotation.errors import InputError, quoted
from generation.locations import Located, locate

Question = tuple[str, ...]  # all the text that a model reads for one answer
Answers = dict[Question, Any]  # each is plain data
Answerer = Callable[[list[Question]], Iterator[Answers]]

REPORT_SECONDS = 0.5
# CUDA and MPS say the first, and torch's CPU allocator the second, each in a RuntimeError.
OUT_OF_MEMORY = re.compile(r"out of memory|can(?:'t|not) allocate memory|ALLOC_FAILED", re.IGNORECASE)


def is_out_of_memory(error: BaseException) -> bool:
    return isinstance(error, MemoryError) or (
        isinstance(error, RuntimeError | OSError) and bool(OUT_OF_MEMORY.search(str(error)))
    )


class Progress(ABC):
    def __init__(self, scratch: Path, halvings: int = 0, provenance: dict[str, Any] | None = None) -> None:
        self.scratch = scratch  # a folder that is emptied when the work ends
        self.halvings, self.provenance = halvings, provenance or {}
        self.done = self._batch = self._total = self._done_before = 0
        self._began = self._reported = time.monotonic()
        self._located: dict[tuple[str, bool], Located] = {}

    @abstractmethod
    def record(self, **fields: Any) -> None:
        """Takes fields of a Job."""

    @abstractmethod
    def log(self, text: str, routine: bool = False) -> None: ...

    def begin(self, stage: str, total: int = 0, unit: str = "item", done: int = 0) -> None:
        """Without a total, the stage's length is unknown."""
        self._batch, self._total, self._done_before, self._began = 0, total, done, time.monotonic()
        self.done = done
        self.record(stage=stage, total=total, unit=unit, done=done, batch=0, seconds_left=None)
        self.log(f"{stage}: {done:,} of {total:,} {unit}s are done already." if done else f"{stage}.", True)

    def advance(self, done: int) -> None:
        self.done = done
        if time.monotonic() - self._reported >= REPORT_SECONDS:
            self.record(**self.pace(done))

    def pace(self, done: int) -> dict[str, Any]:
        self.done, self._reported = done, time.monotonic()
        gained, spent = done - self._done_before, self._reported - self._began
        return {"done": done, "seconds_left": (self._total - done) * spent / gained if gained > 0 else None}

    def within_memory[Result](self, wanted: int, work: Callable[[int], Result]) -> Result:
        """Calls `work(batch size)`. When memory runs out it is called again with half, which then stays."""
        while True:
            if (size := max(1, wanted >> self.halvings)) != self._batch:
                self._batch = size
                self.record(batch=size, halvings=self.halvings)
            try:
                return work(size)
            except Exception as error:
                if not is_out_of_memory(error):
                    raise
                if size == 1:
                    raise InputError(
                        "Memory ran out even with a batch of one. Use a smaller model, or a larger machine."
                    ) from None
            gc.collect()  # outside the handler, whose traceback holds the batch's tensors
            self.halvings += 1
            self.log(f"Memory ran out with a batch of {size}. Going on with {size // 2}.")

    def batches[Thing, Result](
        self, things: Sequence[Thing], wanted: int, work: Callable[[Sequence[Thing]], Result]
    ) -> Iterator[tuple[Sequence[Thing], Result]]:
        start = 0

        def next_batch(size: int) -> tuple[Sequence[Thing], Result]:
            return (batch := things[start : start + size]), work(batch)

        while start < len(things):
            batch, result = self.within_memory(wanted, next_batch)
            start += len(batch)
            yield batch, result

    def ask(
        self,
        stage: str,
        signature: str,
        questions: Iterable[Question],
        load: Callable[[], Answerer],
        lasting: Callable[[Any], bool] = lambda answer: True,
    ) -> Answers:
        """Each distinct question is put to a model once. `load` is called only if an answer is missing."""
        keys = {
            question: hashlib.sha256(orjson.dumps([signature, question])).hexdigest()[:32]
            for question in dict.fromkeys(questions)
        }
        known = self.recall(list(keys.values()))
        answers = {question: known[key] for question, key in keys.items() if key in known}
        if missing := [question for question in keys if question not in answers]:
            self.begin(f"{stage}: loading the model")
            answer = load()
            self.begin(stage, len(keys), "text", len(answers))
            for batch in answer(missing):
                answers |= batch
                self.keep(
                    {keys[question]: found for question, found in batch.items() if lasting(found)},
                    len(answers),
                )
        elif keys:
            self.log(f"{stage}: all {len(keys):,} texts are done already.", routine=True)
        return answers

    def recall(self, keys: Sequence[str]) -> dict[str, Any]:
        return {}

    def keep(self, answers: Mapping[str, Any], done: int) -> None:
        self.advance(done)

    def locate(self, name: str, weights: bool = True) -> Located:
        """Finds or downloads a model. Work that resumes gets the revision that it began with."""
        known = self.provenance.setdefault("models", {})
        revision, key = known.get(name, ""), (name, weights or Path(name).is_absolute())
        if key not in self._located or self._located[key].revision != revision:
            self.begin(f"{'Fetching' if weights else 'Checking'} {quoted(name, 200)}")
            self._located[key] = locate(name, revision, weights)
            known[name] = self._located[key].revision
            self.record(provenance=self.provenance)
        return self._located[key]
