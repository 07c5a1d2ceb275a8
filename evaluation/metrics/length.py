from math import inf
from statistics import fmean
from typing import TYPE_CHECKING

from evaluation.metrics.base import Column, Measured, Metric, mean_at
from evaluation.metrics.tokens import Tokenizer, tokenize

if TYPE_CHECKING:
    from evaluation.metrics.scope import Case, Scope


class Length(Metric):
    key = "length"
    title = "Length"
    summary = "Tokens per response."

    tokenize: Tokenizer = "normalized"

    def measure(self, scope: Scope) -> Measured:
        def length(case: Case, row: str) -> tuple[float, int]:
            return fmean([len(tokenize(text, self.tokenize)) for text in case.texts(row)]), 1

        column = Column("length", "Length", mean_at(0), better="", digits=1, limits=(0, inf))
        return Measured([column], scope.counts(length), self.signature(unit="tokens"))
