"""Corpus BLEU-2, 3 and 4, unsmoothed, against all of an item's references at once."""

from collections.abc import Sequence
from importlib.metadata import version
from itertools import zip_longest

from evaluation.metrics.base import Metric, Scorer, Values
from evaluation.metrics.tokens import Tokenizer, tokenize

ORDERS = (2, 3, 4)


class Bleu(Metric):
    key = "bleu"
    title = "BLEU-2/3/4"
    columns = {f"bleu{order}": f"BLEU-{order}" for order in ORDERS}
    needs_references = True

    tokenize: Tokenizer = "normalized"

    def scorer(self, references: Sequence[Sequence[str]]) -> Scorer:
        from sacrebleu.metrics import BLEU

        def spaced(texts: Sequence[str]) -> list[str]:
            return [" ".join(tokenize(text, self.tokenize)) for text in texts]

        streams = list(zip_longest(*map(spaced, references)))
        bleu = BLEU(tokenize="none", smooth_method="none", force=True, references=streams)

        def score(outputs: Sequence[str]) -> Values:
            pooled = bleu.corpus_score(spaced(outputs), None)
            return {
                f"bleu{n}": BLEU.compute_bleu(
                    pooled.counts[:n], pooled.totals[:n], pooled.sys_len, pooled.ref_len, max_ngram_order=n
                ).score
                for n in ORDERS
            }

        return score

    def method(self) -> dict[str, str]:
        return {"level": "corpus", "smooth": "none", "scale": "0-100", "sacrebleu": version("sacrebleu")}
