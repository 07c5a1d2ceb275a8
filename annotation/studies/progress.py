"""How far a study and each of its raters have come."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar, cast

from django.core.cache import cache
from django.db.models import Count, Q, QuerySet, Sum

from annotation.models import Assignment, Rater, Study

Result = TypeVar("Result")

COUNTED = Q(revision__gt=0, seat__isnull=False)


@dataclass(frozen=True)
class Progress:
    answers: int  # those that count
    seats: int

    @property
    def complete(self) -> bool:
        return 0 < self.seats <= self.answers


def progress_of(studies: Iterable[Study]) -> dict[Study, Progress]:
    counted = Assignment.objects.filter(COUNTED, rater__study__in=studies)
    answers = dict(counted.values_list("rater__study").annotate(Count("pk")))
    return {study: Progress(answers.get(study.pk, 0), study.seats) for study in studies}


def raters_with_progress(study: Study) -> QuerySet[Rater]:
    answered = Count("assignments", filter=Q(assignments__revision__gt=0))
    return study.raters.annotate(answered=answered).order_by("pk")


def free_seats(study: Study) -> int:
    return int(study.units.filter(free_seats__gt=0).aggregate(free=Sum("free_seats", default=0))["free"])


def results_version(study: Study) -> str:
    """Differs whenever the study's results could."""
    changes = study.raters.aggregate(changes=Sum("changes"))["changes"]
    return f"{study.crowd_token}-{study.state}-{changes}"


def cached_result(name: str, study: Study, make: Callable[[], Result]) -> Result:
    """Made again once the study's results could differ."""
    return cast(Result, cache.get_or_set(f"{name}-{results_version(study)}", make))
