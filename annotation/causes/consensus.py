"""Settling a closed round's pairs into the gold set."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

from django.db import IntegrityError, transaction

from annotation.causes.marks import Span, merged, runs
from annotation.causes.pairs import Pair, Standing, load_pairs
from annotation.errors import InputError
from annotation.models import Comment, Decision, Round
from annotation.offload import offload
from annotation.studies.caching import cached_result

Method, Outcome = Decision.Method, Decision.Outcome

MAX_COMMENT = 5000


@dataclass(frozen=True)
class Entry:
    unit: int
    standing: Standing
    label: str


def require_closed(round: Round) -> None:
    if round.state != Round.State.CLOSED:
        raise InputError(f"Marks stay hidden until round {round.number} is closed.")


def queue(round: Round) -> list[Entry]:
    """The round's pairs, the most disputed first. Deciding one does not move it."""
    require_closed(round)
    return cached_result(f"queue-{round.pk}", round.study, lambda: offload(_rank, round))


def _rank(round: Round) -> list[Entry]:
    pairs = load_pairs(round.units.all())
    pairs.sort(key=lambda pair: (get_args(Standing).index(pair.standing), -pair.disputed_sentences))
    return [
        Entry(pair.unit, pair.standing, f"{pair.item_key}: {(pair.reply or pair.text)[:80]}")
        for pair in pairs
    ]


def decided_units(round: Round) -> set[int]:
    return set(Decision.objects.filter(unit__round=round).values_list("unit", flat=True))


def _decision(pair: Pair, outcome: str, spans: Sequence[Span], lead: str) -> Decision:
    marked = runs(pair.text, spans)
    agreeing = [answer for answer in pair.votes if runs(pair.text, answer.spans) == marked]
    if outcome == Outcome.DROPPED or not pair.votes:
        method = Method.LEAD
    elif len(agreeing) == len(pair.votes):
        method = Method.UNANIMOUS if len(agreeing) > 1 else Method.SINGLE
    elif 2 * len(agreeing) > len(pair.votes) or (marked and marked == runs(pair.text, pair.majority)):
        method = Method.MAJORITY
    else:
        method = Method.ADOPTED if agreeing else Method.LEAD
    revision = pair.decision.revision + 1 if pair.decision else 1
    return Decision(
        unit_id=pair.unit,
        revision=revision,
        outcome=outcome,
        spans=merged(spans),
        method=method,
        decided_by=lead,
    )


def decide(round: Round, pair: Pair, outcome: str, spans: Sequence[Span], lead: str, seen: int) -> None:
    """`seen` is the revision that the lead had on screen; 0 for none."""
    require_closed(round)
    if outcome not in Outcome.values or (outcome == Outcome.CAUSES and not spans):
        raise InputError("Mark at least one sentence, or choose “No cause”.")
    decision = _decision(pair, outcome, spans if outcome == Outcome.CAUSES else [], lead)
    if pair.decision and (pair.decision.outcome, pair.decision.spans) == (outcome, decision.spans):
        return
    try:
        with transaction.atomic():
            if decision.revision != seen + 1:
                raise IntegrityError
            decision.save()
    except IntegrityError:
        raise InputError(
            "This pair was decided elsewhere meanwhile. Look at it again, then decide."
        ) from None


def accept(round: Round, standing: Standing, lead: str) -> int:
    """Make gold of every undecided pair that is unanimous, or that has a single annotator."""
    require_closed(round)
    if standing not in ("unanimous", "single"):
        raise InputError("Only unanimous pairs and those with one annotator can be accepted in one step.")
    decisions = [
        _decision(
            pair, Outcome.CAUSES if pair.votes[0].spans else Outcome.NO_CAUSE, pair.votes[0].spans, lead
        )
        for pair in load_pairs(round.units.filter(decisions=None))
        if pair.standing == standing
    ]
    Decision.objects.bulk_create(decisions, ignore_conflicts=True)  # one decided just now keeps its decision
    return len(decisions)


def comment(round: Round, unit: int, author: str, by_lead: bool, text: str) -> None:
    require_closed(round)
    text = text.replace("\r\n", "\n").strip()
    if not 0 < len(text) <= MAX_COMMENT or "\0" in text:
        raise InputError(f"A comment needs 1 to {MAX_COMMENT:,} characters of text.")
    Comment.objects.create(unit_id=unit, author=author, by_lead=by_lead, text=text)
