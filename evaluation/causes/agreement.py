"""Agreement before consensus, round by round, and each annotator against the gold set."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from annotation.models import Round, Study
from evaluation.analysis.agreement import Agreement, measure_agreement
from evaluation.analysis.judgments import Judgments
from evaluation.analysis.refreshing import study_judgments
from evaluation.analysis.result import plain
from evaluation.causes.summaries import Summary, pair_summaries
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


def sentence_agreement(judgments: Judgments | None, posts: Collection[str]) -> Agreement | None:
    """Through the same code as `analyze`, so that a round's rows of the export give the same numbers."""
    if judgments is None:
        return None
    own = judgments.where(np.array([key in posts for key in judgments.items])[judgments.rows.item])
    unit = own.rows.unit
    shared = np.bincount(unit)[unit] > 1
    return measure_agreement(own.where(shared), "nominal")[0] if shared.any() else None


def span_agreement(pairs: Sequence[Summary]) -> Unitizing:
    """The posts are laid end to end. That needs one number of annotators, so the most common is used."""
    sizes = Counter(len(pair.runs) for pair in pairs if len(pair.runs) > 1)
    size = max(sizes, key=lambda n: (sizes[n], n), default=0)
    annotators: list[list[tuple[int, int]]] = [[] for _ in range(size)]
    length = 0
    for pair in (pair for pair in pairs if size and len(pair.runs) == size):
        for spans, own in zip(annotators, pair.runs, strict=True):
            spans += [(length + start, length + end) for start, end in own]
        length += pair.length
    return unitizing_alpha(annotators, length)


def against_gold(pairs: Sequence[Summary]) -> list[AgainstGold]:
    """By sentence."""
    compared: dict[str, list[tuple[bytes, bytes]]] = defaultdict(list)
    for pair in pairs:
        for rater, own in pair.against_gold.items():
            compared[rater].append((pair.gold, own))
    result = []
    for rater, both in sorted(compared.items()):
        truth, chosen = (np.frombuffer(b"".join(side), bool) for side in zip(*both, strict=True))
        guesses = Guesses(np.zeros(len(truth), int), truth, chosen, chosen * 1.0)
        found = dict(zip(MEASURES, measure(guesses, 1, 0)[0].tolist(), strict=True))
        result.append(AgainstGold(rater, len(both), found["precision"], found["recall"], found["f1"]))
    return result


def _drift(judgments: Judgments | None, pairs: Sequence[Summary]) -> list[Agreement]:
    posts = list(dict.fromkeys(pair.item for pair in pairs if len(pair.runs) > 1))
    if len(posts) < DRIFT_STRETCHES * MIN_POSTS_PER_STRETCH:
        return []
    stretches = ({posts[n] for n in part} for part in np.array_split(range(len(posts)), DRIFT_STRETCHES))
    return [found for own in stretches if (found := sentence_agreement(judgments, own))]


def agreement_by_round(study: Study) -> list[dict[str, Any]]:
    """As plain data, for the rounds that have opened. A post is in one round only."""
    judgments, summaries, found = study_judgments(study), pair_summaries(study), []
    for round in study.rounds.exclude(state=Round.State.WAITING):
        units = round.units.order_by("number").values_list("pk", flat=True)
        pairs = [summaries[unit] for unit in units if unit in summaries]
        found.append(
            RoundAgreement(
                round.number,
                round.kind,
                sentence_agreement(judgments, {pair.item for pair in pairs}),
                span_agreement(pairs),
                against_gold(pairs),
                _drift(judgments, pairs) if round.kind == Round.Kind.SPLIT else [],
                sum(pair.assisted for pair in pairs),
            )
        )
    document: list[dict[str, Any]] = plain(found)
    return document
