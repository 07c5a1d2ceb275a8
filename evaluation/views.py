from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from annotation.access import dataset_for
from annotation.forms import errors_into
from evaluation.forms import ScoringForm
from evaluation.scoring import create_scoring_job
from generation.tasks import enqueue


def score(request: HttpRequest, pk: int) -> HttpResponse:
    dataset = dataset_for(request, pk)
    form = ScoringForm(dataset, request.POST or None)
    if form.is_valid():
        with errors_into(form):
            return redirect(enqueue(create_scoring_job(dataset, form.spec())))
    return render(request, "evaluation/score.html", {"dataset": dataset, "form": form})
