"""What agreement needs of each answered pair. It is kept, and only changed pairs are read again."""

from dataclasses import dataclass
from functools import partial

from django.db.models import Max, QuerySet

from annotation.causes.marks import labels, runs
from annotation.causes.pairs import Pair, load_pairs
from annotation.models import Decision, Study, Unit
from evaluation.analysis.keeping import MOST_AGAIN, Changes, Keeper


@dataclass(frozen=True, slots=True)
class Summary:
    item: str
    length: int
    raters: list[str]  # all who answered
    assisted: int
    runs: list[list[list[int]]]  # of each independent answer
    revision: int  # of its decision; 0 for none
    gold: bytes  # a label for each sentence
    against_gold: dict[str, bytes]  # annotators' own labels


_keeper = Keeper[dict[int, Summary]]()


def pair_summaries(study: Study) -> dict[int, Summary]:
    """By unit."""

    def refresh(kept: dict[int, Summary], changes: Changes) -> dict[int, Summary] | None:
        if len(keys := changes.items(partial(_items_of, kept))) > MOST_AGAIN:
            return None
        decided = Decision.objects.filter(unit__study=study).values_list("unit").annotate(Max("revision"))
        units = {unit for unit, revision in decided if unit in kept and kept[unit].revision != revision}
        units.update(study.units.filter(item__key__in=keys).values_list("pk", flat=True))
        if len(units) > MOST_AGAIN:
            return None
        rest = {unit: one for unit, one in kept.items() if one.item not in keys}
        return rest | _read(Unit.objects.filter(pk__in=units))

    return _keeper.current(study, lambda: _read(study.units.all()), refresh)


def _items_of(kept: dict[int, Summary], rater: str) -> set[str]:
    return {one.item for one in kept.values() if rater in one.raters}


def _read(units: QuerySet[Unit]) -> dict[int, Summary]:
    return {pair.unit: _summary(pair) for pair in load_pairs(units) if pair.answers}


def _summary(pair: Pair) -> Summary:
    """Gold that is one annotator's marks, accepted as they were, would only flatter them."""
    decision, independent = pair.decision, pair.independent
    compared = decision and pair.gold is not None and decision.method != Decision.Method.SINGLE
    return Summary(
        item=pair.item_key,
        length=len(pair.text),
        raters=[answer.rater for answer in pair.answers],
        assisted=sum(answer.assisted for answer in pair.answers),
        runs=[runs(pair.text, answer.spans) for answer in independent],
        revision=decision.revision if decision else 0,
        gold=bytes(labels(pair.sentences, pair.gold or []) if compared else []),
        against_gold={one.rater: bytes(labels(pair.sentences, one.spans)) for one in independent if compared},
    )
