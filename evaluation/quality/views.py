from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from annotation.access import study_for
from annotation.models import Assignment
from evaluation.quality import work

REPORTS = 100


def quality(request: HttpRequest, pk: int) -> HttpResponse:
    study = study_for(request, pk)
    reasons = [Assignment.Skip.BROKEN, Assignment.Skip.DISTRESSING]
    skips = Assignment.objects.filter(rater__study=study, skip__in=reasons).exclude(unit=None)
    context = {
        "study": study,
        "spec": study.spec,
        "quality": work.quality(study),
        "skips": skips.values("unit__item__key", "skip")
        .annotate(times=Count("pk"))
        .order_by("-times", "skip")[:REPORTS],
        "comments": skips.exclude(comment="")
        .values("unit__item__key", "rater__name", "comment")
        .order_by("-pk")[:REPORTS],
    }
    return render(request, "evaluation/quality.html", context)
