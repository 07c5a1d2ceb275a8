"""Distinct-1 and 2: unique n-grams over all n-grams, pooled over a system's outputs."""

from collections.abc import Sequence

from evaluation.metrics.base import Metric, Scorer, Values
from evaluation.metrics.tokens import Tokenizer, tokenize

ORDERS = (1, 2)


class Distinct(Metric):
    key = "distinct"
    title = "Distinct-1/2"
    columns = {f"distinct{order}": f"Distinct-{order}" for order in ORDERS}

    tokenize: Tokenizer = "normalized"

    def scorer(self, references: Sequence[Sequence[str]]) -> Scorer:
        return self._score

    def _score(self, outputs: Sequence[str]) -> Values:
        replies = [tokenize(output, self.tokenize) for output in outputs]
        values = {}
        for n in ORDERS:
            grams = [words[start : start + n] for words in replies for start in range(len(words) - n + 1)]
            values[f"distinct{n}"] = 100 * len(set(grams)) / len(grams) if grams else None
        return values

    def method(self) -> dict[str, str]:
        return {"level": "corpus", "over": "n-grams", "scale": "0-100"}
