"""The consensus screen. A lead decides on it; annotators read it and join the discussion."""

from typing import cast

import orjson
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache

from annotation.access import signed_in, study_for
from annotation.causes import consensus
from annotation.causes.marks import parse_spans
from annotation.causes.pairs import Pair, Standing, load_pairs
from annotation.errors import InputError, counted
from annotation.models import Comment, Decision, Rater, Round
from annotation.offload import offload

QUEUE_WINDOW = 40


def lead_screen(request: HttpRequest, pk: int, number: int) -> HttpResponse:
    round = get_object_or_404(study_for(request, pk).rounds, number=number)
    return _screen(request, round, signed_in(request).username, is_lead=True)


@login_not_required
@never_cache
def annotator_screen(request: HttpRequest, token: str, number: int) -> HttpResponse:
    rater = get_object_or_404(Rater, token=token, left=False)
    team_rounds = rater.study.rounds.exclude(kind=Round.Kind.SEATS)
    round = get_object_or_404(team_rounds, number=number, state=Round.State.CLOSED)
    return _screen(request, round, rater.name, is_lead=False, rater=rater)


def _screen(request: HttpRequest, round: Round, name: str, is_lead: bool, **context: object) -> HttpResponse:
    entries, decided = consensus.queue(round), consensus.decided_units(round)
    undecided = [entry for entry in entries if entry.unit not in decided]
    wanted = request.GET.get("pair") or str((undecided or entries)[0].unit)
    place = next((index for index, entry in enumerate(entries) if str(entry.unit) == wanted), None)
    if place is None:
        raise Http404
    (pair,) = load_pairs(round.units.filter(pk=entries[place].unit))
    if request.method == "POST":
        try:
            return redirect(
                request.path + _act(request, round, pair, name, is_lead, entries[place + 1 :], decided)
            )
        except InputError as error:
            messages.error(request, str(error))

    first = max(0, place - QUEUE_WINDOW // 4)
    start = (
        pair.gold
        if pair.decision
        else pair.votes[0].spans
        if pair.standing in ("single", "unanimous")
        else pair.majority
    )
    page = {
        "study": round.study,
        "round": round,
        "is_lead": is_lead,
        "pair": pair,
        "place": place + 1,
        "total": len(entries),
        "undecided": len(undecided),
        "acceptable": {s: sum(entry.standing == s for entry in undecided) for s in ("unanimous", "single")},
        "previous": entries[place - 1] if place else None,
        "following": next(iter(entries[place + 1 :]), None),
        "queue": [(entry, entry.unit in decided) for entry in entries[first : first + QUEUE_WINDOW]],
        "answers": [(answer, [pair.text[a:b] for a, b in answer.spans]) for answer in pair.answers],
        "comments": Comment.objects.filter(unit=pair.unit).order_by("pk"),
        "earlier": [
            (decision, [pair.text[a:b] for a, b in decision.spans])
            for decision in Decision.objects.filter(unit=pair.unit).order_by("-revision")[1:]
        ],
        "config": {
            "unit": pair.unit,
            "text": pair.text,
            "sentences": [{"start": a, "end": b} for a, b in pair.sentences],
            "layers": [answer.spans for answer in pair.answers],
            "majority": pair.majority,
            "start": (start if is_lead else pair.gold) or [],
            "editable": is_lead,
        },
    }
    return render(request, "annotation/causes/consensus.html", page | context)


def _act(
    request: HttpRequest,
    round: Round,
    pair: Pair,
    name: str,
    is_lead: bool,
    later: list[consensus.Entry],
    decided: set[int],
) -> str:
    """Returns the query string of the pair to show next."""
    data = request.POST
    if "comment" in data:
        consensus.comment(round, pair.unit, name, is_lead, data["comment"])
        return f"?pair={pair.unit}"
    if not is_lead:
        raise InputError("Only the lead decides.")
    if "accept" in data:
        accepted = offload(consensus.accept, round, cast(Standing, data["accept"]), name)
        messages.success(request, f"Added {counted(accepted, 'pair')} to the gold set.")
        return ""
    try:
        marks = orjson.loads(data.get("marks", ""))
        spans, seen = parse_spans(pair.text, marks["spans"], marks["quotes"]), int(data["revision"])
    except ValueError, KeyError, TypeError:
        raise InputError("The page did not send its marks. Reload it and decide again.") from None
    consensus.decide(round, pair, data.get("outcome", ""), spans, name, seen)
    return next((f"?pair={entry.unit}" for entry in later if entry.unit not in decided), "")
