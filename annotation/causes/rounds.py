"""Opening and closing rounds, and changing the team while they run."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from statistics import median_low

from django.db import transaction

from annotation.causes.dealing import deal, is_doubled, posts_of, recount_seats, take_back, takers
from annotation.causes.marks import Span
from annotation.errors import InputError, quoted
from annotation.models import Rater, Round, Study, Unit
from annotation.names import name_key, required_name
from annotation.projects import member_ids
from annotation.studies.locking import lock_team
from annotation.studies.spec import StudySpec

State = Round.State


def create_rounds(study: Study, spec: StudySpec, posts: Sequence[int]) -> dict[int, int]:
    """At launch. Returns each post's round. Rounds that no post is left for are not made."""
    if not spec.rounds:
        only = study.rounds.create(number=1, kind=Round.Kind.SEATS, state=State.OPEN)
        return dict.fromkeys(posts, only.pk)
    placed: dict[int, int] = {}
    for number, planned in enumerate(spec.rounds, 1):
        if own := posts[len(placed) :][: planned.posts]:
            placed |= dict.fromkeys(
                own, study.rounds.create(number=number, **planned.model_dump(exclude={"posts"})).pk
            )
    for name, quota in spec.quotas.items():
        study.raters.filter(name=name).update(quota=quota)
    return placed


@contextmanager
def _changing(study: Study) -> Iterator[list[Rater]]:
    """Afterwards the open round is dealt again, to the team as it then stands."""
    with transaction.atomic():
        raters = lock_team(study)
        if not study.spec.rounds or study.state not in (Study.State.OPEN, Study.State.PAUSED):
            raise InputError("Only a running study with rounds can do that.")
        yield raters
        for round in study.rounds.exclude(state=State.CLOSED):
            if not takers(round, raters):
                raise InputError(f"That would leave nobody to annotate round {round.number}.")
            if round.state == State.OPEN:
                deal(round, raters)
        recount_seats(study, raters)


def last_closed(study: Study) -> Round | None:
    return study.rounds.filter(state=State.CLOSED).last()


def falls_short(round: Round, alpha: float | None) -> bool:
    return round.min_alpha is not None and not round.waiver and (alpha is None or alpha < round.min_alpha)


def open_round(study: Study, number: int, last_alpha: float | None = None, waiver: str = "") -> None:
    """`last_alpha` is that of the round before. Where it falls short, only a waiver opens this one."""
    with _changing(study):
        round = _next_waiting(study)
        if round.number != number:
            raise InputError(f"Round {round.number} is the next to open.")
        if (before := last_closed(study)) and falls_short(before, last_alpha):
            if not waiver:
                reached = "is undefined" if last_alpha is None else f"is {last_alpha:.3f}"
                raise InputError(
                    f"Round {before.number} requires an alpha of {before.min_alpha:g}; its own {reached}."
                )
            study.rounds.filter(pk=before.pk).update(waiver=waiver)
        study.rounds.filter(pk=round.pk).update(state=State.OPEN)


def repeat_round(study: Study, posts: int) -> None:
    """Open a further shared round with the same requirement as the last, on the next round's first posts."""
    with _changing(study):
        source, before = _next_waiting(study), last_closed(study)
        items = [units[0].item_id for units in posts_of(source)]
        if not 1 <= posts <= len(items):
            raise InputError(f"Take 1 to {len(items)} posts, which is all that round {source.number} has.")
        if source.suggestions:  # they must not follow the posts into a shared round
            set_suggestions(study, source.number, {})
        shared = {"kind": Round.Kind.SHARED, "state": State.OPEN, "min_alpha": before and before.min_alpha}
        if posts == len(items):
            study.rounds.filter(pk=source.pk).update(**shared)
            return
        for later in study.rounds.filter(number__gte=source.number).reverse():
            study.rounds.filter(pk=later.pk).update(number=later.number + 1)
        extra = study.rounds.create(number=source.number, **shared)
        source.units.filter(item__in=items[:posts]).update(round=extra)


def _next_waiting(study: Study) -> Round:
    if running := study.rounds.filter(state=State.OPEN).first():
        raise InputError(f"Round {running.number} is still open.")
    if (round := study.rounds.filter(state=State.WAITING).first()) is None:
        raise InputError("There is no further round.")
    return round


def close_round(study: Study, number: int) -> None:
    """Its answers are final from now on, and everyone can see them. Unanswered tasks are taken back."""
    with _changing(study) as raters:
        if (round := study.rounds.filter(number=number, state=State.OPEN).first()) is None:
            raise InputError(f"Round {number} is not open.")
        for rater in raters:
            take_back(round, rater)
        study.rounds.filter(pk=round.pk).update(state=State.CLOSED)


def set_quotas(study: Study, quotas: Mapping[str, float]) -> None:
    """Posts that nobody has begun are dealt again, so that the whole round comes near the new ratio."""
    if not all(0 <= quota <= 1e9 for quota in quotas.values()):
        raise InputError("A quota must be a number, not below 0.")
    with _changing(study) as raters:
        for rater in raters:
            rater.quota = quotas.get(rater.name, rater.quota)
            rater.save(update_fields=["quota"])


def set_left(study: Study, name: str, left: bool) -> None:
    """A leaver's answers go on counting, and their open work goes to the others."""
    with _changing(study) as raters:
        for rater in (rater for rater in raters if rater.name == name):
            rater.left = left
            rater.save(update_fields=["left"])


def add_annotator(study: Study, name: str) -> Rater:
    """With the team's median quota."""
    name = required_name(name, "Annotator")
    with _changing(study) as raters:
        if name_key(name) in {name_key(rater.name) for rater in raters}:
            raise InputError(f"This study already has an annotator called {quoted(name)}.")
        quotas = [rater.quota for rater in raters if not rater.left and rater.quota]
        member = member_ids(study.project_id).get(name)
        raters.append(study.raters.create(name=name, quota=median_low(quotas or [1]), user_id=member))
    return Rater.objects.get(study=study, name=name)


def set_suggestions(study: Study, number: int, suggested: Mapping[int, Sequence[Span]]) -> None:
    """Show a detector's spans, by item id, in a split round; none switches them off.

    Posts that two people annotate get none, since they are there to measure agreement.
    """
    with transaction.atomic():
        lock_team(study)
        round = study.rounds.filter(number=number, kind=Round.Kind.SPLIT).exclude(state=State.CLOSED).first()
        if round is None:
            raise InputError("Suggestions are for split rounds that have not closed.")
        single = {
            units[0].item_id for n, units in enumerate(posts_of(round)) if not is_doubled(n, round.overlap)
        }
        units = list(round.units.only("item", "detail", "round"))
        for unit in units:
            unit.detail.pop("suggested", None)
            if unit.item_id in single and unit.item_id in suggested:
                unit.detail["suggested"] = suggested[unit.item_id]
        Unit.objects.bulk_update(units, ["detail"], batch_size=200)
        study.rounds.filter(pk=round.pk).update(suggestions=bool(suggested))
