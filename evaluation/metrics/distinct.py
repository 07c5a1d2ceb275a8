"""Distinct-1 and 2, from 0 to 100. No n-gram crosses from one response to the next."""

from functools import partial
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from evaluation.metrics.base import Column, Measured, Metric, mean_at
from evaluation.metrics.tokens import Tokenizer, tokenize

if TYPE_CHECKING:
    from evaluation.metrics.scope import Scope
    from evaluation.stats.basics import Values

ORDERS = (1, 2)


def _pooled(index: int, counts: Values) -> Values:
    return mean_at(index, 100)(counts).clip(max=100)  # a resample of shares can exceed its n-grams


class _Distinct(Metric):
    tokenize: Tokenizer = "normalized"
    over: Literal["n-grams", "tokens"] = Field(
        "n-grams", title="Divide by", description="Lee et al. use tokens."
    )

    def _counts(self, scope: Scope) -> Values:
        """For each order: share of the pool, divisor, own ratio, and whether that is defined."""
        import numpy as np

        from evaluation.stats.ngrams import distinct_counts

        # Distinct falls as a pool grows, so the references' row has one per item, as the systems' rows do.
        rows = scope.rows
        texts = [[tokenize(case.texts(row)[0], self.tokenize) for row in rows] for case in scope.cases]
        own, shares = distinct_counts(texts, len(ORDERS))
        lengths = np.array([list(map(len, item)) for item in texts])[..., None]
        divisors = np.maximum(lengths - np.arange(len(ORDERS)) * (self.over == "n-grams"), 0)
        # An empty response counts as 0. A single word has no ratio of bigrams to bigrams.
        parts = [shares, divisors, own / np.maximum(divisors, 1), (divisors > 0) | (lengths == 0)]
        return np.stack(parts, -1).reshape(len(texts), len(rows), -1)


class Distinct(_Distinct):
    key = "distinct"
    title = "Distinct"
    summary = "Distinct-1 and 2, pooled over a system's responses."

    def measure(self, scope: Scope) -> Measured:
        columns = [
            Column(f"distinct{n}", f"Distinct-{n}", partial(_pooled, 4 * n - 4), each=mean_at(4 * n - 2, 100))
            for n in ORDERS
        ]
        return Measured(columns, self._counts(scope), self.signature(level="corpus", scale="0-100"))


class ResponseDistinct(_Distinct):
    key = "response-distinct"
    title = "Distinct per response"
    summary = "Distinct-1 and 2 within each response, averaged."

    def measure(self, scope: Scope) -> Measured:
        columns = [
            Column(f"response_distinct{n}", f"Distinct-{n} per response", mean_at(4 * n - 2, 100))
            for n in ORDERS
        ]
        return Measured(columns, self._counts(scope), self.signature(level="response", scale="0-100"))
