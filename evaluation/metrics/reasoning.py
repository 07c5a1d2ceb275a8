"""Fu et al.'s Table 1: the reasoned intent and reaction, against commonsense inferred from the reference."""

from collections import Counter
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Self

from pydantic import Field

from annotation.errors import InputError
from evaluation.metrics.base import Available, Column, Formula, Measured, Metric, mean_at, signature_of
from evaluation.metrics.bertscore import DEFAULT_MODEL, BertScore
from evaluation.metrics.bleu import Bleu
from evaluation.metrics.lexicons import words
from evaluation.metrics.tokens import Tokenizer
from generation.causality.commonsense import INTENT, REACT, Knowledge, infer
from generation.causality.prompts import listing
from generation.locations import LOCATION_HELP, Location
from generation.methods.few_shot import FewShotCausality
from generation.presets import settings_for

if TYPE_CHECKING:
    from evaluation.metrics.scope import Case, Scope
    from evaluation.stats.basics import Values

PARTS = {"reaction": REACT, "intent": INTENT}


def word_f1(text: str, reference: str) -> float:
    """As SQuAD's, from 0 to 100, without scikit-learn's English stop words."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    own, theirs = (
        Counter(word for word in words(one) if word not in ENGLISH_STOP_WORDS) for one in (text, reference)
    )
    return 200 * (own & theirs).total() / max(own.total() + theirs.total(), 1)


def _in_words(case: Case) -> Case:
    """The semicolons between phrases would match in any two lists."""
    responses = {name: " ".join(words(text)) for name, text in case.responses.items()}
    return replace(
        case, references=[" ".join(words(text)) or text for text in case.references], responses=responses
    )


def _within(places: slice, formula: Formula, counts: Values) -> Values:
    return formula(counts[..., places])


class Reasoning(Metric):
    key = "reasoning"
    title = "Reasoning"
    summary = "The reasoned intent and reaction, against those inferred from the reference."
    needs_references = True
    uses_model = True
    reads_details = True

    tokenize: Tokenizer = "normalized"
    model: Location = Field(DEFAULT_MODEL, min_length=1, description=LOCATION_HELP)
    layer: int | None = Field(None, ge=1, description="By default the one that BERTScore's authors chose.")

    def settled(self, available: Available) -> Self:
        if FewShotCausality.key not in available.methods:
            raise InputError(f"Reasoning is scored for systems of {FewShotCausality.key} only.")
        return (
            super()
            .settled(available)
            .model_copy(update={"layer": self._bertscore().settled(available).layer})
        )

    def _bertscore(self) -> BertScore:
        return BertScore(model=self.model, layer=self.layer, against="reference")

    def measure(self, scope: Scope) -> Measured:
        import numpy as np

        assert scope.project
        runs = {
            n: run
            for n in scope.systems
            if (run := scope.provenance[n]).get("method") == FewShotCausality.key
        }
        first = next(iter(runs.values()))
        knowledge = Knowledge(**settings_for(Knowledge, first))
        queries = (
            (text, relation)
            for case in scope.cases
            for text in case.references
            for relation in PARTS.values()
        )
        inferred = infer(knowledge, scope.project, queries, scope.progress)

        def informative(case: Case, relation: str) -> list[str]:
            return [text for text in case.references if inferred[text, relation]]

        def best_f1(case: Case, row: str) -> tuple[float, int]:
            return max(word_f1(case.responses[row], reference) for reference in case.references), 1

        columns: list[Column] = []
        blocks, signatures, start = [], {}, 0
        for part, relation in PARTS.items():
            cases = [
                replace(
                    case,
                    references=[
                        listing(inferred[text, relation])
                        for text in informative(case, relation) or case.references
                    ],
                    responses={name: case.details[name].get(part, "") for name in runs},
                )
                for case in scope.cases
            ]
            counted = np.array([bool(informative(case, relation)) for case in scope.cases])
            own = replace(scope, cases=cases, systems=list(runs))
            f1 = Measured([Column("f1", "word F1", mean_at(0))], own.counts(best_f1, own.systems), "")
            bleu, bertscore = (
                Bleu(tokenize=self.tokenize).measure(replace(own, cases=list(map(_in_words, cases)))),
                self._bertscore().measure(own),
            )
            signatures = {"bleu": f"({bleu.signature})", "bertscore": f"({bertscore.signature})"}
            for measured in (f1, bleu, bertscore):
                places = slice(start, start := start + measured.counts.shape[-1])
                blocks.append(measured.counts[:, : len(runs)] * counted[:, None, None])
                for column in measured.columns:
                    value, each = (
                        partial(_within, places, one) for one in (column.value, column.each or column.value)
                    )
                    heading = f"{part.capitalize()} {column.heading}"
                    columns.append(
                        replace(column, key=f"{part}_{column.key}", heading=heading, value=value, each=each)
                    )
        counts = np.zeros((len(scope.cases), len(scope.rows), start))
        counts[:, [scope.systems.index(name) for name in runs]] = np.concatenate(blocks, -1)
        method = {
            "against": knowledge.describe(),
            "stop_words": "scikit-learn",
            "bleu_punctuation": "no",
            **signatures,
        }
        note = (
            "It measures agreement with the commonsense model, which can be wrong. A failed parse scores 0, "
            "and a reference from which nothing was inferred is left out."
        )
        return Measured(columns, counts, signature_of(method), [note])
