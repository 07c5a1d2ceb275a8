"""The perplexity of the references under the model and prompt of each system that was generated here."""

from collections.abc import Iterator
from importlib.metadata import version
from math import inf
from typing import TYPE_CHECKING, Any, Self

from annotation.corpus.turns import turns
from annotation.errors import InputError, listed
from evaluation.metrics.base import Available, Column, Measured, Metric, mean_at
from generation.jobs.progress import Answerer, Answers, Question
from generation.methods.base import Input
from generation.methods.registry import METHODS
from generation.presets import settings_for

if TYPE_CHECKING:
    from evaluation.metrics.scope import Case, Scope
    from evaluation.stats.basics import Values


def perplexity(counts: Values) -> Values:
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
        if not any(METHODS[key].gives_losses for key in available.methods):
            raise InputError(
                "Perplexity needs a system that was generated on this site, and not by a chat method."
            )
        return super().settled(available)

    def measure(self, scope: Scope) -> Measured:
        runs = {
            name: run
            for name in scope.systems
            if "method" in (run := scope.provenance.get(name, {})) and METHODS[run["method"]].gives_losses
        }
        found = {name: self._losses(scope, name, run) for name, run in runs.items()}

        def counts(case: Case, row: str) -> list[float]:
            own = [found[row][_question(case, text)] for text in case.references if row in found]
            return [sum(loss for loss, _ in own), sum(tokens for _, tokens in own)]

        scales = {name: run.get("vocabulary", name) for name, run in runs.items()}
        notes = []
        if imported := [name for name in scope.systems if name not in runs]:
            notes.append(f"Undefined for {listed(imported)}, which were imported or come from a chat method.")
        if len(set(scales.values())) > 1:
            notes.append("These models split text differently. Only those that split it alike are compared.")
        models = ",".join(
            dict.fromkeys(f"{run.get('trained') or run['model']}@{run['revision']}" for run in runs.values())
        )
        method = {
            "of": "reference",
            "scored": "own-tokens",
            "weight": "token",
            "prompt": "run",
            "models": models,
        }
        signature = self.signature(**method, transformers=version("transformers"))
        column = Column(self.key, self.title, perplexity, better="lower", limits=(1, inf))
        return Measured([column], scope.counts(counts), signature, notes, scales)

    def _losses(self, scope: Scope, name: str, run: dict[str, Any]) -> Answers:
        kind = METHODS[run["method"]]
        method = kind.model_validate(settings_for(kind, run))

        def load() -> Answerer:
            assert scope.dataset
            scope.progress.provenance.setdefault("models", {}).update(run.get("models", {}))  # its revisions
            generator = method.load(scope.dataset, scope.progress)
            inputs = {
                case.key: Input(case.key, turns(case.context, scope.kind), case.situation)
                for case in scope.cases
            }
            generator.prepare(list(inputs.values()), run["seed"])

            def answer(questions: list[Question]) -> Iterator[Answers]:
                questions = sorted(questions, key=lambda question: -sum(map(len, question)))
                waiting = iter(questions)
                for losses in generator.losses([(inputs[key], text) for key, *_, text in questions]):
                    yield {next(waiting): list(loss) for loss in losses}

            return answer

        questions = (_question(case, text) for case in scope.cases for text in case.references)
        signature = f"perplexity|{method!r}|{run['revision']}|{scope.kind}|{version('transformers')}"
        return scope.progress.ask(f"Perplexity of {name}", signature, questions, load)


def _question(case: Case, reference: str) -> Question:
    return case.key, case.context, case.situation, reference
