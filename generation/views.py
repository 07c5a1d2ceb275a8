from contextlib import suppress
from functools import partial

from django.forms import Select
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from annotation.access import dataset_for, find, signed_in
from annotation.corpus.browsing import item_views
from annotation.corpus.filters import Selection
from annotation.errors import InputError
from annotation.forms import errors_into
from annotation.models import Response
from annotation.offload import offload
from annotation.views.downloads import download
from generation.causality.audit import SOURCES, audit_of, auditable
from generation.forms import GenerationForm
from generation.jobs.tasks import enqueue
from generation.jobs.views import job_for, listing
from generation.lora.examples import export_text, recipe_of
from generation.lora.recipes import PREVIEW
from generation.methods.registry import METHODS
from generation.models import Job
from generation.presets import registered
from generation.previews import create_count, create_trial
from generation.runs import RunSpec, create_run
from generation.trained import models_of


def runs(request: HttpRequest, pk: int) -> HttpResponse:
    dataset = dataset_for(request, pk)
    return render(
        request, "generation/runs.html", {"dataset": dataset} | listing(request, dataset.jobs.all())
    )


def generate(request: HttpRequest, pk: int) -> HttpResponse:
    dataset = dataset_for(request, pk)
    kind = registered(METHODS, request.GET.get("method", next(iter(METHODS))))
    form = GenerationForm(dataset, request.POST or None, kind=kind, preset=request.GET.get("preset", "small"))
    number = request.GET.get("trained", "")
    form.initial["trained"] = int(number) if number.isdecimal() and len(number) < 18 else None
    if "trained" in form.fields:
        own = models_of(dataset.project).filter(task=kind.key)
        listed = [
            (one.pk, f"{one.pk}: {one.job.result['model']}{', a control' * one.is_control}") for one in own
        ]
        form.fields["trained"].widget = Select(choices=[("", "The newest"), *listed])
    with suppress(InputError):  # it has no trained model yet, which sending the form explains
        method = kind.model_construct(**form.initial)
        form.initial["sample"] = method.held_out(dataset, Selection()).sample
    if form.is_valid():
        with errors_into(form):
            spec, queue = form.spec(signed_in(request).is_superuser), form.chosen_queue()
            if "try" in request.POST:
                return redirect(enqueue(create_trial(dataset, spec, form.cleaned_data["message"], queue)))
            return redirect(
                enqueue((create_count if "count" in request.POST else create_run)(dataset, spec, queue))
            )
    return render(
        request, "generation/generate.html", {"dataset": dataset, "form": form, "methods": list(METHODS)}
    )


@require_POST
def start_counted(request: HttpRequest, pk: int) -> HttpResponse:
    job = job_for(request, pk, kind="count")
    assert job.dataset
    return redirect(enqueue(create_run(job.dataset, RunSpec.model_validate(job.spec), job.queue)))


@require_POST
def start_previewed(request: HttpRequest, pk: int) -> HttpResponse:
    job = job_for(request, pk, kind=PREVIEW)
    assert job.dataset
    return redirect(enqueue(offload(recipe_of(job).job_for, job.dataset, job.queue)))


def export_training_text(request: HttpRequest, pk: int) -> FileResponse:
    job = job_for(request, pk, kind=PREVIEW, state=Job.State.DONE)
    return download(request, f"{job.spec['method']}-training-text", partial(export_text, job))


def inspect(request: HttpRequest, pk: int) -> HttpResponse:
    response = find(
        request, Response.objects.select_related("item", "system__dataset"), "system__dataset__project", pk
    )
    dataset, others = response.system.dataset, response.system.responses.order_by("pk").only("system")
    context = {"previous": others.filter(pk__lt=pk).last(), "next": others.filter(pk__gt=pk).first()}
    context |= {"dataset": dataset, "response": response, "view": item_views(dataset, [response.item])[0]}  # type: ignore[dict-item]
    return render(request, "generation/inspect.html", context)


def audit(request: HttpRequest, pk: int) -> HttpResponse:
    dataset = dataset_for(request, pk)
    if request.method == "POST":
        return redirect(
            offload(audit_of, dataset, request.POST.get("system", ""), request.POST.get("source", ""))
        )
    return render(
        request,
        "generation/audit.html",
        {"dataset": dataset, "systems": auditable(dataset), "sources": SOURCES},
    )
