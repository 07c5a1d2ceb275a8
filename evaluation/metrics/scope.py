"""What a metric is given: the texts, and a place to report progress and keep a model's answers."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import orjson

from annotation.models import Project
from annotation.names import REFERENCE
from evaluation.metrics.lexicons import Lexicon
from evaluation.stats.basics import Values
from generation.jobs.progress import Progress

Question = tuple[str, ...]  # all the text that a model reads for one answer
Answers = dict[Question, list[float]]


@dataclass
class Case:
    key: str
    context: str = ""
    emotion: str = ""
    references: list[str] = field(default_factory=list)
    responses: dict[str, str] = field(default_factory=dict)

    def texts(self, row: str) -> list[str]:
        return self.references if row == REFERENCE else [self.responses[row]]


@dataclass
class Scope:
    cases: Sequence[Case]
    systems: list[str]
    kind: str  # of the dataset: dialogues or posts
    progress: Progress
    project: Project | None = None
    provenance: Mapping[str, dict[str, Any]] = field(default_factory=dict)  # by system
    lexicon: Lexicon | None = None

    @property
    def rows(self) -> list[str]:
        """The systems, then the references if every item has one."""
        return self.systems + [REFERENCE] * all(case.references for case in self.cases)

    def counts(self, of: Callable[[Case, str], Sequence[float]], rows: Sequence[str] = ()) -> Values:
        return self.padded(np.array([[of(c, row) for row in rows or self.rows] for c in self.cases], float))

    def padded(self, counts: Values) -> Values:
        """Counts for the systems alone get zeros for the references."""
        return np.pad(counts, [(0, 0), (0, len(self.rows) - counts.shape[1]), (0, 0)])

    def ask(
        self,
        stage: str,
        signature: str,
        questions: Iterable[Question],
        load: Callable[[], Callable[[list[Question]], Iterator[Answers]]],
    ) -> Answers:
        """Each distinct question is put to the model once. `load` is called only if an answer is missing."""
        keys = {
            question: hashlib.sha256(orjson.dumps([signature, question])).hexdigest()[:32]
            for question in dict.fromkeys(questions)
        }
        known = self.recall(list(keys.values()))
        answers = {question: known[key] for question, key in keys.items() if key in known}
        if missing := [question for question in keys if question not in answers]:
            self.progress.begin(f"Loading the model for {stage}")
            answer = load()
            self.progress.begin(stage, len(keys), "text", len(answers))
            for batch in answer(missing):
                answers |= batch
                self.keep({keys[question]: found for question, found in batch.items()}, len(answers))
        else:
            self.progress.log(f"{stage}: all {len(keys):,} texts are done already.", routine=True)
        return answers

    def recall(self, keys: Sequence[str]) -> dict[str, list[float]]:
        return {}

    def keep(self, answers: Mapping[str, list[float]], done: int) -> None:
        self.progress.advance(done)
