"""What the lead sees of a launched cause study: rounds, team, agreement, gold set and detector."""

from collections import Counter
from collections.abc import Container, Mapping
from typing import Any, cast

from django.db.models import Count, Q

from annotation.causes import consensus, rounds
from annotation.documents import Json
from annotation.models import Assignment, Decision, Round, Study
from annotation.offload import offload
from annotation.studies.caching import cached_result
from annotation.studies.progress import COUNTED
from evaluation.causes.jobs import MIN_POSTS
from generation.causes.tagging import latest_detector, predictions


def round_figures(study: Study) -> Json:
    """`rounds`: each opened round's agreement. `trend`: their chart."""
    decisions = Decision.objects.filter(unit__study=study).count()
    return cached_result(f"rounds-{decisions}", study, lambda: offload(_measure, study))


def _measure(study: Study) -> Json:
    from evaluation.causes.agreement import agreement_by_round
    from evaluation.dashboard.charts import trend_chart

    measured = agreement_by_round(study)
    return {"rounds": {found["number"]: found for found in measured}, "trend": trend_chart(measured)}


def alpha_of(study: Study, round: Round) -> float | None:
    sentences = round_figures(study)["rounds"][round.number]["sentences"]
    return cast(float | None, sentences and sentences["alpha"])


def current_decisions(study: Study) -> dict[int, tuple[str, str]]:
    """Each decided unit's outcome and method."""
    decisions = Decision.objects.filter(unit__study=study).order_by("revision")
    return {
        unit: (outcome, method)
        for unit, outcome, method in decisions.values_list("unit", "outcome", "method")
    }


def gold_by_method(decided: Mapping[int, tuple[str, str]]) -> Counter[str]:
    """How many of `current_decisions` each method put in the gold set."""
    return Counter(method for outcome, method in decided.values() if outcome != Decision.Outcome.DROPPED)


def work_of(round: Round) -> list[Any]:
    """Each annotator's share of a round, and how much of it is answered."""
    counts = {
        "posts": Count("unit__item", distinct=True),
        "tasks": Count("pk"),
        "answered": Count("pk", filter=COUNTED),
    }
    return list(
        Assignment.objects.filter(unit__round=round)
        .values("rater__name")
        .annotate(**counts)
        .order_by("rater")
    )


def panel(study: Study) -> Json:
    figures, last = round_figures(study), rounds.last_closed(study)
    listing = list(
        study.rounds.annotate(posts=Count("units__item", distinct=True), pairs=Count("units")).order_by(
            "number"
        )
    )
    running = any(round.state == Round.State.OPEN for round in listing)
    upcoming = next((round for round in listing if round.state == Round.State.WAITING), None)
    gold = gold_by_method(decided := current_decisions(study))
    jobs = study.dataset.jobs.filter(Q(kind="detector", spec__study=study.pk) | Q(kind="tag"))
    return {
        "study": study,
        "in_rounds": bool(study.spec.rounds),
        "live": study.state != Study.State.CLOSED,
        "rounds": [
            {
                "round": round,
                "figures": figures["rounds"].get(round.number),
                "undecided": _undecided(round, decided) if round.state == Round.State.CLOSED else None,
            }
            for round in listing
        ],
        "upcoming": None if running else upcoming,
        "short": last if last and rounds.falls_short(last, alpha_of(study, last)) else None,
        "trend": figures["trend"],
        "team": study.raters.order_by("pk"),
        "has_split": any(r.kind == Round.Kind.SPLIT and r.state != Round.State.CLOSED for r in listing),
        "guidelines": study.guidelines.order_by("-version"),
        "gold": gold.total(),
        "methods": [(Decision.Method(method).label, count) for method, count in gold.most_common()],
        "pairs": sum(round.pairs for round in listing),
        "detector": (detector := latest_detector(study.project, study.dataset)),
        "outdated": detector
        and detector.study_id == study.pk
        and Decision.objects.filter(unit__study=study, created__gt=detector.created).exists(),
        "fewest_posts": MIN_POSTS,
        "tagged": predictions(study.dataset).count(),
        "job": jobs.defer("items", "result").order_by("pk").last(),
    }


def _undecided(round: Round, decided: Container[int]) -> list[tuple[str, int]]:
    return list(
        Counter(entry.standing for entry in consensus.queue(round) if entry.unit not in decided).items()
    )
