from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotation.access import dataset_for, projects_of, signed_in
from annotation.forms import errors_into
from annotation.models import Response
from generation import jobs
from generation.forms import GenerationForm
from generation.methods import METHODS
from generation.models import Job
from generation.runs import create_run
from generation.tasks import enqueue

EXAMPLES = 3


def _job_for(request: HttpRequest, pk: int) -> Job:
    return get_object_or_404(Job.objects.defer("items"), pk=pk, dataset__project__in=projects_of(request))


def runs(request: HttpRequest, pk: int) -> HttpResponse:
    dataset = dataset_for(request, pk)
    found = list(dataset.jobs.defer("items", "result").order_by("-pk"))
    context = {"dataset": dataset, "jobs": found, "active": any(job.active for job in found)}
    return render(request, "generation/runs.html", context)


def generate(request: HttpRequest, pk: int) -> HttpResponse:
    dataset = dataset_for(request, pk)
    method, preset = request.GET.get("method", next(iter(METHODS))), request.GET.get("preset", "small")
    form = GenerationForm(dataset, request.POST or None, method=method, preset=preset)
    if form.is_valid():
        with errors_into(form):
            return redirect(enqueue(create_run(dataset, form.spec(signed_in(request).is_superuser))))
    return render(request, "generation/generate.html", {"dataset": dataset, "form": form})


def job(request: HttpRequest, pk: int) -> HttpResponse:
    found = _job_for(request, pk)
    latest = Response.objects.filter(system__job=found).select_related("item").order_by("-pk")[:EXAMPLES]
    return render(request, "generation/job.html", {"job": found, "dataset": found.dataset, "latest": latest})


@require_POST
def cancel(request: HttpRequest, pk: int) -> HttpResponse:
    jobs.cancel(found := _job_for(request, pk))
    return redirect(found)


@require_POST
def retry(request: HttpRequest, pk: int) -> HttpResponse:
    jobs.retry(found := _job_for(request, pk))
    return redirect(enqueue(found))
