"""What to score, and with which metrics."""

from collections.abc import Sequence
from typing import Any, Self

from pydantic import Field, field_validator

from annotation.corpus.filters import Selection, Settings
from annotation.errors import InputError, listed, validated
from annotation.names import REFERENCE
from evaluation.metrics import DEFAULT_METRICS, METRICS
from evaluation.metrics.base import Available, Metric
from evaluation.metrics.tokens import Tokenizer
from generation.presets import among

SHARED = {"tokenize"}  # settings that all metrics take from the spec


class ScoringSpec(Settings):
    metrics: list[str] = Field(DEFAULT_METRICS, min_length=1)
    settings: dict[str, dict[str, Any]] = {}  # by metric
    systems: list[str] = []  # all when empty
    tokenize: Tokenizer = "normalized"
    selection: Selection = Selection()
    with_references: bool = False  # whether items without a reference are left out; `settled` decides

    @field_validator("metrics")
    @classmethod
    def _known(cls, names: list[str]) -> list[str]:
        return among(METRICS, names)

    def build_metrics(self) -> list[Metric]:
        if unused := [name for name in self.settings if name not in self.metrics]:
            raise InputError(
                f"There are settings for {listed(unused)}, which is not among the chosen metrics."
            )
        if any(SHARED & set(own) for own in self.settings.values()):
            raise InputError("All metrics of a table have one tokeniser. Choose it with --tokenize.")
        return [
            validated(
                kind,
                self.model_dump(include=SHARED & set(kind.model_fields)) | self.settings.get(kind.key, {}),
            )
            for kind in map(METRICS.__getitem__, self.metrics)
        ]

    @property
    def uses_model(self) -> bool:
        return any(METRICS[name].uses_model for name in self.metrics)

    @property
    def needed(self) -> list[str]:
        """The systems that an item must have a response from."""
        return self.systems + [REFERENCE] * self.with_references

    def settled(self, available: Available, systems: Sequence[str], splits: Sequence[str]) -> Self:
        """With every default made explicit, so that a job means the same whenever it runs."""
        chosen = list(dict.fromkeys(self.systems)) or [system for system in systems if system != REFERENCE]
        if not chosen or REFERENCE in chosen:
            raise InputError(
                f"{available.name} has no system's responses to score; the references are not scored."
            )
        metrics = [metric.settled(available) for metric in self.build_metrics()]
        return self.model_copy(
            update={
                "systems": chosen,
                "settings": {metric.key: metric.model_dump(exclude=SHARED) for metric in metrics},
                "selection": self.selection.held_out(splits),
                "with_references": available.references and any(m.reads_references() for m in metrics),
            }
        )
