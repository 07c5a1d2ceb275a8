"""BERTScore (Zhang et al. 2020) against the references, and against the context."""

from collections.abc import Sequence
from importlib.metadata import version
from math import inf
from typing import TYPE_CHECKING, Literal, Self

from pydantic import Field

from annotation.errors import InputError, quoted
from annotation.names import REFERENCE
from evaluation.metrics.base import Available, Column, Measured, Metric, mean_at
from generation.jobs.progress import Answerer
from generation.locations import LOCATION_HELP, Location

if TYPE_CHECKING:
    from evaluation.metrics.scope import Case, Scope

DEFAULT_MODEL = "FacebookAI/roberta-large"
# The layers that the metric's authors tuned, and the default model's scores for unrelated sentences.
LAYERS = {
    "roberta-large": 17,
    "roberta-base": 10,
    "distilroberta-base": 5,
    "bert-base-uncased": 9,
    "bert-base-multilingual-cased": 9,
    "distilbert-base-uncased": 5,
    "xlm-roberta-base": 9,
}
BASELINES = (0.83151, 0.83149, 0.83123)
PARTS = "PRF"
# The start of its keys, and its heading. Fu et al. call context BERTScore coherence.
SIDES = {"reference": ("bertscore", "BERTScore"), "context": ("coherence", "Context BERTScore")}


class BertScore(Metric):
    key = "bertscore"
    title = "BERTScore"
    summary = "Precision, recall and F1 against the reference, and against the context."
    uses_model = True

    model: Location = Field(DEFAULT_MODEL, min_length=1, description=LOCATION_HELP)
    layer: int | None = Field(None, ge=1, description="By default the one that the metric's authors chose.")
    against: Literal["both", "reference", "context"] = "both"
    rescale: bool = Field(False, title="Rescale with roberta-large's baseline")

    def settled(self, available: Available) -> Self:
        has = {"reference": available.references, "context": available.contexts}
        if not (sides := [side for side in self._sides() if has[side]]):
            raise InputError(
                f"{available.name} has no {' or '.join(self._sides())} to compute BERTScore against."
            )
        name = self.model.partition("@")[0].rpartition("/")[2]
        if not (layer := self.layer or LAYERS.get(name)):
            raise InputError(
                f"BERTScore has no usual layer for {quoted(self.model, 200)}. Set bertscore.layer."
            )
        if self.rescale and (name, layer) != ("roberta-large", 17):
            raise InputError("BERTScore can be rescaled for layer 17 of roberta-large only.")
        return self.model_copy(update={"layer": layer, "against": "both" if len(sides) > 1 else sides[0]})

    def _sides(self) -> list[str]:
        return [side for side in SIDES if self.against in (side, "both")]

    def reads_references(self) -> bool:
        return self.against != "context"

    def measure(self, scope: Scope) -> Measured:
        def pairs(case: Case, row: str, side: str) -> list[list[tuple[str, str]]]:
            """For each of the row's texts, its pairs with what it is compared to."""
            others = [case.context] if side == "context" else case.references * (row != REFERENCE)
            return [[(text.strip(), other.strip()) for other in others] for text in case.texts(row) if others]

        def load() -> Answerer:
            from evaluation.metrics.matching import Matcher

            return Matcher(source, self.layer or 0, scope.progress).match

        source, sides, rows = scope.progress.locate(self.model), self._sides(), scope.rows
        method = {"revision": source.revision, "idf": "no", "transformers": version("transformers")}
        questions = (
            pair
            for case in scope.cases
            for side in sides
            for row in rows
            for own in pairs(case, row, side)
            for pair in own
        )
        found = scope.progress.ask(self.title, f"bertscore|{self.layer}|{method}", questions, load)

        def counts(case: Case, row: str) -> Sequence[float]:
            numbers: list[float] = []
            for texts in (pairs(case, row, side) for side in sides):
                for part, baseline in enumerate(BASELINES if self.rescale else (0, 0, 0)):
                    best = [max(found[pair][part] for pair in own) for own in texts]
                    numbers += [(sum(best) / len(best) - baseline) / (1 - baseline), 1] if best else [0, 0]
            return numbers

        names = [(*SIDES[side], part) for side in sides for part in PARTS]
        columns = [
            Column(f"{key}_{part.lower()}", f"{heading} {part}", mean_at(2 * n), digits=4, limits=(-inf, 1))
            for n, (key, heading, part) in enumerate(names)
        ]
        cut = sum(answer[len(PARTS)] for answer in found.values())
        notes = [f"In {cut:,.0f} pairs a text was too long for the model, and lost its end."] * bool(cut)
        return Measured(columns, scope.counts(counts), self.signature(**method), notes)
