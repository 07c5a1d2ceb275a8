"""Hands out an open round's posts, and hands them out again when quotas or the team change."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import count
from math import floor

from django.db.models import Max, Min, Q

from annotation.models import Assignment, Rater, Round, Study, Unit
from annotation.studies.assigning import assign, recount_tasks


def posts_of(round: Round) -> list[list[Unit]]:
    """The round's units, post by post."""
    posts = defaultdict(list)
    for unit in round.units.order_by("number").only("item", "orders", "round"):
        posts[unit.item_id].append(unit)
    return list(posts.values())


def is_doubled(index: int, overlap: float) -> bool:
    """Spread evenly through the round, so that agreement shows drift."""
    return floor((index + 1) * overlap + 0.5) > floor(index * overlap + 0.5)


def takers(round: Round, raters: Sequence[Rater]) -> list[Rater]:
    return [r for r in raters if not r.left and (round.kind == Round.Kind.SHARED or r.quota > 0)]


def annotators_needed(round: Round, index: int, team: int) -> int:
    return team if round.kind == Round.Kind.SHARED else min(team, 1 + is_doubled(index, round.overlap))


def deal(round: Round, raters: Sequence[Rater]) -> None:
    team = takers(round, raters)
    for rater in raters:
        if rater not in team:
            take_back(round, rater)
        elif round.kind == Round.Kind.SPLIT:
            take_back(round, rater, after=_end_of_work_in_hand(round, rater))

    holders: dict[int, dict[int, int | None]] = defaultdict(dict)  # unit: {rater: seat}
    held = Assignment.objects.filter(unit__round=round)
    for unit_id, rater_id, seat in held.values_list("unit", "rater", "seat"):
        holders[unit_id][rater_id] = seat
    loads = Counter(rater for rater, _ in held.values_list("rater", "unit__item").distinct())
    lists: dict[Rater, list[tuple[int, int, list[int]]]] = defaultdict(list)
    for index, units in enumerate(posts_of(round)):
        needed = annotators_needed(round, index, len(team))
        # Webster's rule: whoever is furthest below their quota, which ends as near to the ratio as can be.
        for rater in (
            team if needed == len(team) else sorted(team, key=lambda r: (loads[r.pk] + 0.5) / r.quota)
        ):
            wanting = [u for u in units if rater.pk not in holders[u.pk]]
            if round.kind == Round.Kind.SPLIT:
                wanting = [u for u in wanting if len(holders[u.pk]) < needed]
            loads[rater.pk] += bool(wanting)
            for unit in wanting:
                holders[unit.pk][rater.pk] = seat = next(
                    s for s in count() if s not in holders[unit.pk].values()
                )
                lists[rater].append((unit.pk, seat, unit.orders[0]))
    for rater, seats in lists.items():
        assign(rater, seats)


def take_back(round: Round, rater: Rater, after: int = 0) -> None:
    """The rater's unanswered tasks beyond the one numbered `after`."""
    rater.assignments.filter(unit__round=round, revision=0, number__gt=after).delete()
    recount_tasks(rater)


def _end_of_work_in_hand(round: Round, rater: Rater) -> int:
    """The last task of the post that the rater has on screen."""
    own = rater.assignments.filter(unit__round=round)
    found = own.aggregate(
        on_screen=Min("number", filter=Q(revision=0), default=0),
        touched=Max("number", filter=Q(revision__gt=0) | ~Q(draft=""), default=0),
    )
    in_hand = own.filter(number__lte=max(found.values())).values("unit__item")
    return int(own.filter(unit__item__in=in_hand).aggregate(last=Max("number", default=0))["last"])


def recount_seats(study: Study, raters: Sequence[Rater]) -> None:
    """The answers handed out so far, and those that the waiting rounds will need."""
    seats = Assignment.objects.filter(rater__study=study).count()
    for round in study.rounds.filter(state=Round.State.WAITING):
        team = len(takers(round, raters))
        seats += sum(
            len(units) * annotators_needed(round, n, team) for n, units in enumerate(posts_of(round))
        )
    study.seats = seats
    study.save(update_fields=["seats"])
