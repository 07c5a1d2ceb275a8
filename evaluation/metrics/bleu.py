"""BLEU from 0 to 100: over the corpus, as Fu et al. report it, and per sentence, as Lee et al. do."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from pydantic import Field

from evaluation.metrics.base import Column, Measured, Metric, mean_at
from evaluation.metrics.tokens import Tokenizer, TokenizerName, tokenize

if TYPE_CHECKING:
    from evaluation.metrics.scope import Case, Scope
    from evaluation.stats.basics import Values


def _counts(pairs: Sequence[tuple[Case, list[str]]], systems: list[str], name: TokenizerName) -> Values:
    from evaluation.stats.ngrams import bleu_counts

    outputs = [[tokenize(case.responses[system], name) for system in systems] for case, _ in pairs]
    return bleu_counts(outputs, [[tokenize(text, name) for text in references] for _, references in pairs])


class Bleu(Metric):
    key = "bleu"
    title = "BLEU"
    summary = "BLEU-2, 3 and 4 over the corpus, against all of an item's references."
    needs_references = True

    tokenize: Tokenizer = "normalized"

    def measure(self, scope: Scope) -> Measured:
        from evaluation.stats.ngrams import corpus_bleu, sentence_bleu

        counts = _counts([(case, case.references) for case in scope.cases], scope.systems, self.tokenize)
        columns = [
            Column(
                f"bleu{n}", f"BLEU-{n}", partial(corpus_bleu, order=n), each=partial(sentence_bleu, order=n)
            )
            for n in (2, 3, 4)
        ]
        method = {"level": "corpus", "smooth": "none", "like": "sacrebleu", "per_response": "nltk-method1"}
        return Measured(columns, scope.padded(counts), self.signature(**method, scale="0-100"))


class SentenceBleu(Metric):
    key = "sentence-bleu"
    title = "Sentence BLEU"
    summary = "Smoothed per response: averaged over an item's references, and against all at once."
    needs_references = True

    tokenize: Tokenizer = "normalized"
    order: int = Field(4, ge=1, le=4, title="Longest n-gram")
    smoothing: int = Field(1, ge=1, le=4, description="The number of the method in NLTK.")

    def measure(self, scope: Scope) -> Measured:
        import numpy as np

        from evaluation.stats.ngrams import sentence_bleu

        def scores(pairs: Sequence[tuple[Case, list[str]]]) -> Values:
            return sentence_bleu(_counts(pairs, scope.systems, self.tokenize), self.order, self.smoothing)

        sizes = np.array([len(case.references) for case in scope.cases])
        at_once = mean = scores([(case, case.references) for case in scope.cases])
        if sizes.max() > 1:
            apart = scores([(case, [text]) for case in scope.cases for text in case.references])
            mean = np.add.reduceat(apart, sizes.cumsum() - sizes) / sizes[:, None]
        columns = [
            Column("sentence_bleu", "Sentence BLEU, mean", mean_at(0)),
            Column("sentence_bleu_all", "Sentence BLEU, all", mean_at(2)),
        ]
        counts = np.stack([mean, np.ones_like(mean), at_once, np.ones_like(mean)], -1)
        return Measured(
            columns, scope.padded(counts), self.signature(level="response", like="nltk", scale="0-100")
        )
