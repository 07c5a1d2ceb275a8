"""The gold set as tables."""

from collections.abc import Iterator
from typing import Any

from annotation.causes.marks import labels, tagged
from annotation.causes.pairs import Pair, load_pairs
from annotation.errors import InputError, quoted
from annotation.files.writing import Export
from annotation.models import Study

COLUMNS = [
    *("item_id", "reply_id", "text", "reply", "spans", "quotes", "sentences", "causes", "tagged", "split"),
    *("round", "method", "decided_by", "decided_at", "annotators", "assisted", "simulated"),
]


def gold_pairs(study: Study) -> list[Pair]:
    if study.spec.protocol != "cause":
        raise InputError(f"{quoted(study.name)} is not a cause study, so it has no gold set.")
    pairs = load_pairs(study.units.exclude(decisions=None))
    return [pair for pair in pairs if pair.gold is not None]


def export_gold(study: Study) -> Export:
    """One row per pair, with offsets into `text` and the record of its decision."""
    pairs = gold_pairs(study)

    def rows() -> Iterator[list[Any]]:
        for pair in pairs:
            if decision := pair.decision:
                text, spans = pair.text, decision.spans
                yield [
                    *(pair.item_key, pair.reply_id, text, pair.reply, spans, [text[a:b] for a, b in spans]),
                    *(
                        pair.sentences,
                        [int(cause) for cause in labels(pair.sentences, spans)],
                        tagged(text, spans),
                    ),
                    *(pair.split, pair.round, decision.method, decision.decided_by),
                    decision.created.isoformat("T", "seconds"),
                    [answer.rater for answer in pair.votes],
                    int(any(answer.assisted for answer in pair.votes)),
                    int(any(answer.simulated for answer in pair.votes)),
                ]

    return Export(COLUMNS, rows())


def export_tagged(study: Study) -> Export:
    """Each post with `<cause>` tags, beside its reply."""
    rows = [
        [p.item_key, p.reply_id, tagged(p.text, p.gold or []), p.reply, p.split] for p in gold_pairs(study)
    ]
    return Export(["item_id", "reply_id", "tagged", "reply", "split"], rows)
