"""Agreement before consensus, round by round, and each annotator against the gold set."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import orjson

from annotation.causes.marks import labels, runs
from annotation.causes.pairs import Pair, load_pairs
from annotation.files.table import Table
from annotation.models import Decision, Round, Study
from evaluation.analysis.agreement import Agreement, measure_agreement
from evaluation.analysis.loading import load_judgments
from evaluation.stats.detection import MEASURES, Guesses, measure
from evaluation.stats.unitizing import Unitizing, unitizing_alpha

DRIFT_STRETCHES = 3
MIN_POSTS_PER_STRETCH = 5


@dataclass(frozen=True)
class AgainstGold:
    rater: str
    pairs: int
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True)
class RoundAgreement:
    number: int
    kind: str
    sentences: Agreement | None  # None until two annotators share a pair
    spans: Unitizing
    against_gold: list[AgainstGold]
    drift: list[Agreement]  # a split round's doubled posts, in stretches from first to last
    assisted: int  # answers kept out of all this


def sentence_agreement(pairs: Sequence[Pair]) -> Agreement | None:
    """Through the same code as `analyze`, so that a round's rows of the export give the same numbers."""
    rows = [
        (pair.item_key, answer.rater, number, int(cause), pair.reply_id)
        for pair in pairs
        if len(pair.independent) > 1
        for answer in pair.independent
        for number, cause in enumerate(labels(pair.sentences, answer.spans))
    ]
    if not rows:
        return None
    table = Table("round", ["item_id", "rater", "sentence", "cause", "reply_id"], list(enumerate(rows)))  # type: ignore[arg-type]
    return measure_agreement(load_judgments(table, {}), "nominal")[0]


def span_agreement(pairs: Sequence[Pair]) -> Unitizing:
    """The posts are laid end to end. That needs one number of annotators, so the most common is used."""
    sizes = Counter(len(pair.independent) for pair in pairs if len(pair.independent) > 1)
    size = max(sizes, key=lambda n: (sizes[n], n), default=0)
    annotators: list[list[list[int]]] = [[] for _ in range(size)]
    length = 0
    for pair in (pair for pair in pairs if size and len(pair.independent) == size):
        for spans, answer in zip(annotators, pair.independent, strict=True):
            spans += [[length + start, length + end] for start, end in runs(pair.text, answer.spans)]
        length += len(pair.text)
    return unitizing_alpha(annotators, length)


def against_gold(pairs: Sequence[Pair]) -> list[AgainstGold]:
    """By sentence. Gold that is one annotator's marks, accepted as they were, would only flatter them."""
    rows: dict[str, list[tuple[int, bool, bool]]] = defaultdict(list)
    for index, pair in enumerate(pairs):
        if pair.gold is not None and pair.decision and pair.decision.method != Decision.Method.SINGLE:
            gold = labels(pair.sentences, pair.gold)
            for answer in pair.independent:
                own = labels(pair.sentences, answer.spans)
                rows[answer.rater] += [(index, *both) for both in zip(gold, own, strict=True)]
    result = []
    for rater, judged in sorted(rows.items()):
        pair_of, truth, chosen = map(np.array, zip(*judged, strict=True))
        found = dict(
            zip(
                MEASURES,
                measure(Guesses(pair_of, truth, chosen, chosen * 1.0), len(pairs), 0)[0].tolist(),
                strict=True,
            )
        )
        result.append(AgainstGold(rater, len(set(pair_of)), found["precision"], found["recall"], found["f1"]))
    return result


def _drift(pairs: Sequence[Pair]) -> list[Agreement]:
    posts = list(dict.fromkeys(pair.item for pair in pairs if len(pair.independent) > 1))
    if len(posts) < DRIFT_STRETCHES * MIN_POSTS_PER_STRETCH:
        return []
    stretches = (set(part.tolist()) for part in np.array_split(posts, DRIFT_STRETCHES))
    return [found for own in stretches if (found := sentence_agreement([p for p in pairs if p.item in own]))]


def agreement_by_round(study: Study) -> list[dict[str, Any]]:
    """As plain data, for the rounds that have opened."""
    found = []
    for round in study.rounds.exclude(state=Round.State.WAITING):
        pairs = load_pairs(round.units.all())
        drift = _drift(pairs) if round.kind == Round.Kind.SPLIT else []
        assisted = sum(answer.assisted for pair in pairs for answer in pair.answers)
        found.append(
            RoundAgreement(
                round.number,
                round.kind,
                sentence_agreement(pairs),
                span_agreement(pairs),
                against_gold(pairs),
                drift,
                assisted,
            )
        )
    document: list[dict[str, Any]] = orjson.loads(orjson.dumps(found))  # NaN becomes None
    return document
