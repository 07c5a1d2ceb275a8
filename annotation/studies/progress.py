"""How far a study and each of its raters have come."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from math import ceil

from django.db.models import Count, Q, QuerySet, Sum
from django.utils import timezone

from annotation.models import Assignment, Rater, Study

COUNTED = Q(revision__gt=0, seat__isnull=False)


@dataclass(frozen=True)
class Progress:
    answers: int  # those that count
    seats: int

    @property
    def complete(self) -> bool:
        return 0 < self.seats <= self.answers

    def __str__(self) -> str:
        return f"at {self.answers:,} of {self.seats:,} answers"


def closed_early(study: Study) -> Progress | None:
    """Where it stood, if it was closed by hand before its end. Later exclusions do not change that."""
    logged = study.events.filter(action="closed").order_by("pk").values_list("detail", flat=True).first()
    if logged is None or study.stopped_at:
        return None
    then = Progress(*map(int, re.findall(r"\d+", logged.replace(",", ""))))
    return None if then.complete else then


def is_running(study: Study) -> bool:
    """Then it has no verdict: acting on one as answers arrive turns 5% of false positives into 20%."""
    return study.state != Study.State.CLOSED and not progress_of([study])[study].complete


def progress_of(studies: Iterable[Study]) -> dict[Study, Progress]:
    counted = Assignment.objects.filter(COUNTED, rater__study__in=studies)
    answers = dict(counted.values_list("rater__study").annotate(Count("pk")))
    return {study: Progress(answers.get(study.pk, 0), study.seats) for study in studies}


def raters_with_progress(study: Study) -> QuerySet[Rater]:
    """Checks are among their tasks. A skipped task is done, but not answered."""
    done, answered = Q(assignments__revision__gt=0), Q(assignments__skip="")
    kinds = {"done": done, "answered": done & answered, "skipped": done & ~answered}
    counts = {name: Count("assignments", filter=only) for name, only in kinds.items()}
    return study.raters.annotate(**counts).order_by("pk")


def free_seats(study: Study) -> int:
    return int(study.units.filter(free_seats__gt=0).aggregate(free=Sum("free_seats", default=0))["free"])


def _lapsed(study: Study) -> QuerySet[Assignment]:
    """The seats that the next arrival will find free."""
    lapsed = study.raters.filter(lease_until__lt=timezone.now())
    return Assignment.objects.filter(rater__in=lapsed, revision=0, seat__isnull=False)


def places_needed(study: Study) -> int:
    """The crowd raters that it takes to fill the free and lapsed seats. A person gets an item once."""
    if (crowd := study.spec.crowd) is None or study.state == Study.State.CLOSED or study.stopped_at:
        return 0
    own = Counter(dict(study.units.filter(free_seats__gt=0).values_list("pk", "free_seats")))
    own.update(_lapsed(study).values_list("unit", flat=True))
    return max([ceil(own.total() / crowd.tasks_per_rater), *own.values()])
