from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from annotation.access import dataset_for, signed_in
from annotation.errors import validated
from annotation.forms import errors_into
from annotation.forms.files import on_disk
from annotation.offload import offload
from evaluation.ablation.jobs import create_ablation
from evaluation.ablation.spec import Ablation, AblationSpec
from evaluation.experiments import NAME_HELP
from evaluation.metrics.words import WordCategories
from generation.causes.sources import available_sources
from generation.figurative import TASK
from generation.forms import PresetForm
from generation.jobs.tasks import enqueue
from generation.trained import models_of


class AblationForm(PresetForm):
    prominent = ("model", "causes", "examples", "epochs", "test_posts", "control")

    name = forms.CharField(help_text=NAME_HELP)
    dictionary = forms.FileField(
        label="Word-category dictionary",
        required=False,
        help_text="Optional, for Table 4: a .dic or .dicx file.",
    )
    categories = forms.CharField(
        required=False, help_text=WordCategories.model_fields["categories"].description or ""
    )


def ablate(request: HttpRequest, pk: int) -> HttpResponse:
    dataset, preset = dataset_for(request, pk), request.GET.get("preset", "small")
    form = AblationForm(request.POST or None, request.FILES or None, kind=Ablation, preset=preset)
    if form.is_valid():
        data = form.cleaned_data
        with errors_into(form), on_disk(filter(None, [data["dictionary"]])) as files:
            settings = form.configured(signed_in(request).is_superuser)
            spec = validated(AblationSpec, {"name": data["name"], "settings": settings})
            job = offload(create_ablation, dataset, spec, files, data["categories"], form.chosen_queue())
            return redirect(enqueue(job))
    context = {
        "dataset": dataset,
        "form": form,
        "sources": available_sources(dataset),
        "has_detector": models_of(dataset.project).filter(task=TASK).exists(),
    }
    return render(request, "evaluation/ablation/ablate.html", context)
