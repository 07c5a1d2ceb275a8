"""The perplexity of the references under the model and prompt of each system that was generated here."""

from collections.abc import Callable, Iterator
from importlib.metadata import version
from typing import TYPE_CHECKING, Any, Self

from annotation.corpus.turns import turns
from annotation.errors import InputError, listed
from evaluation.metrics.base import Available, Column, Measured, Metric, mean_at
from generation.methods import METHODS
from generation.methods.base import Input

if TYPE_CHECKING:
    from evaluation.metrics.scope import Answers, Case, Question, Scope
    from evaluation.stats.basics import Values


def perplexity(counts: "Values") -> "Values":
    """From summed loss and tokens: every token weighs the same, whichever reference it is in."""
    import numpy as np

    return np.exp(mean_at(0)(counts))


class Perplexity(Metric):
    key = "perplexity"
    title = "Perplexity"
    summary = "Of the reference, under each system's own model and prompt."
    needs_references = True
    uses_model = True

    def settled(self, available: Available) -> Self:
        if not available.runs:
            raise InputError("Perplexity needs a system that was generated on this site.")
        return super().settled(available)

    def measure(self, scope: "Scope") -> Measured:
        runs = {name: run for name in scope.systems if "method" in (run := scope.provenance.get(name, {}))}
        found = {name: self._losses(scope, name, run) for name, run in runs.items()}

        def counts(case: "Case", row: str) -> list[float]:
            own = [found[row][case.context, text] for text in case.references if row in found]
            return [sum(loss for loss, _ in own), sum(tokens for _, tokens in own)]

        scales = {name: run.get("vocabulary", run["model"]) for name, run in runs.items()}
        notes = []
        if imported := [name for name in scope.systems if name not in runs]:
            notes.append(f"Undefined for {listed(imported)}, whose model this site does not have.")
        if len(set(scales.values())) > 1:
            notes.append("These models split text differently. Only those that split it alike are compared.")
        models = ",".join(dict.fromkeys(f"{run['model']}@{run['revision']}" for run in runs.values()))
        method = {
            "of": "reference",
            "scored": "own-tokens",
            "weight": "token",
            "prompt": "run",
            "models": models,
        }
        signature = self.signature(**method, transformers=version("transformers"))
        column = Column(self.key, self.title, perplexity, better="lower")
        return Measured([column], scope.counts(counts), signature, notes, scales)

    def _losses(self, scope: "Scope", name: str, run: dict[str, Any]) -> "Answers":
        kind = METHODS[run["method"]]
        method = kind.model_validate({field: run[field] for field in kind.model_fields if field in run})

        def load() -> Callable[[list["Question"]], Iterator["Answers"]]:
            generator = method.load(scope.progress.locate(method.model, run["revision"]), scope.progress)

            def answer(questions: list["Question"]) -> Iterator["Answers"]:
                questions = sorted(questions, key=lambda question: -sum(map(len, question)))
                waiting = iter(questions)
                replies = [(Input("", turns(context, scope.kind)), text) for context, text in questions]
                for losses in generator.losses(replies):
                    yield {next(waiting): list(loss) for loss in losses}

            return answer

        questions = ((case.context, text) for case in scope.cases for text in case.references)
        signature = f"perplexity|{method!r}|{run['revision']}|{scope.kind}|{version('transformers')}"
        return scope.ask(f"Perplexity of {name}", signature, questions, load)
