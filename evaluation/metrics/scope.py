"""What a metric is given: the texts, and a place to report progress."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from annotation.models import Dataset, Project
from annotation.names import REFERENCE
from evaluation.metrics.lexicons import Lexicon
from evaluation.stats.basics import Values
from generation.jobs.progress import Progress


@dataclass
class Case:
    key: str
    context: str = ""
    emotion: str = ""
    references: list[str] = field(default_factory=list)
    responses: dict[str, str] = field(default_factory=dict)
    situation: str = ""
    details: dict[str, dict[str, Any]] = field(default_factory=dict)  # by system, if a metric reads them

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
    dataset: Dataset | None = None  # None for a file

    @cached_property
    def rows(self) -> list[str]:
        """The systems, then the references if every item has one."""
        return self.systems + [REFERENCE] * all(case.references for case in self.cases)

    def counts(self, of: Callable[[Case, str], Sequence[float]], rows: Sequence[str] = ()) -> Values:
        return self.padded(np.array([[of(c, row) for row in rows or self.rows] for c in self.cases], float))

    def padded(self, counts: Values) -> Values:
        """Counts for the systems alone get zeros for the references."""
        return np.pad(counts, [(0, 0), (0, len(self.rows) - counts.shape[1]), (0, 0)])
