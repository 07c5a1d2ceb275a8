from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from annotation.access import dataset_for, signed_in
from annotation.forms import errors_into
from generation.forms import GenerationForm
from generation.jobs.tasks import enqueue
from generation.jobs.views import listing
from generation.methods import METHODS
from generation.presets import registered
from generation.runs import create_run


def runs(request: HttpRequest, pk: int) -> HttpResponse:
    dataset = dataset_for(request, pk)
    return render(
        request, "generation/runs.html", {"dataset": dataset} | listing(request, dataset.jobs.all())
    )


def generate(request: HttpRequest, pk: int) -> HttpResponse:
    dataset = dataset_for(request, pk)
    kind = registered(METHODS, request.GET.get("method", next(iter(METHODS))))
    form = GenerationForm(dataset, request.POST or None, kind=kind, preset=request.GET.get("preset", "small"))
    if form.is_valid():
        with errors_into(form):
            spec = form.spec(signed_in(request).is_superuser)
            return redirect(enqueue(create_run(dataset, spec, form.chosen_queue())))
    return render(request, "generation/generate.html", {"dataset": dataset, "form": form})
