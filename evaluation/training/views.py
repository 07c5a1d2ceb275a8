import shutil
import tempfile
import zipfile
from pathlib import Path

from django import forms
from django.contrib import messages
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from annotation.access import find, project_for, signed_in
from annotation.forms import errors_into
from annotation.forms.files import FilesField, on_disk
from annotation.offload import offload
from annotation.views.downloads import record_export
from evaluation.training import BY_PURPOSE, TRAINERS
from generation import storage
from generation.forms import PresetForm
from generation.jobs.tasks import enqueue
from generation.lora.recipes import LORA_RECIPES
from generation.models import Bundle, TrainedModel
from generation.presets import registered
from generation.trained import models_of
from generation.training.recipe import Material


class TrainingForm(PresetForm):
    data_files = FilesField(label="Data", required=False)


def _model_for(request: HttpRequest, pk: int) -> TrainedModel:
    return find(request, TrainedModel.objects.all(), "job__project", pk)


def models(request: HttpRequest, pk: int) -> HttpResponse:
    project = project_for(request, pk)
    purposes = [  # a template would call the classes
        (purpose, [(one.key, one.title, one.summary) for one in own]) for purpose, own in BY_PURPOSE.items()
    ]
    context = {"project": project, "purposes": purposes, "models": models_of(project)}
    return render(request, "evaluation/training/models.html", context)


def train(request: HttpRequest, pk: int) -> HttpResponse:
    project, kind = (
        project_for(request, pk),
        registered(TRAINERS, request.GET.get("method", next(iter(TRAINERS)))),
    )
    form = TrainingForm(
        request.POST or None, request.FILES or None, kind=kind, preset=request.GET.get("preset", "small")
    )
    if kind.takes_dataset:
        form.fields["dataset"] = forms.ModelChoiceField(project.datasets.filter(ready=True), empty_label=None)
        form.initial["dataset"] = request.GET.get("dataset")
        form.fields["dataset"].label_from_instance = lambda dataset: dataset.name  # type: ignore[attr-defined]
    if form.is_valid():
        with errors_into(form), on_disk(form.cleaned_data["data_files"]) as files:
            recipe = form.configured(signed_in(request).is_superuser)
            material = Material(project, files, {}, form.cleaned_data.get("dataset"))
            if "preview" in request.POST:
                return redirect(enqueue(offload(recipe.create_preview, material, form.chosen_queue())))
            jobs = offload(recipe.create_jobs, material, form.chosen_queue())
            first, *others = map(enqueue, jobs)
            return redirect("jobs", pk) if others else redirect(first)
    context = {"project": project, "form": form, "variants": list(LORA_RECIPES) * (kind.key in LORA_RECIPES)}
    return render(request, "evaluation/training/train.html", context)


def download(request: HttpRequest, pk: int) -> FileResponse:
    model = _model_for(request, pk)
    with tempfile.TemporaryDirectory() as folder:
        offload(_pack, model.bundle, path := Path(folder, "model.zip"))
        record_export(request, name := f"{model.task}-{model.pk}.zip")
        return FileResponse(path.open("rb"), as_attachment=True, filename=name)


def _pack(bundle: Bundle, path: Path) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for name in bundle.files:
            with (
                storage.open_file(bundle, name) as source,
                archive.open(name, "w", force_zip64=True) as target,
            ):
                shutil.copyfileobj(source, target)


@require_POST
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    job = _model_for(request, pk).job
    job.delete()
    messages.success(request, f"Deleted model {pk}. The responses and scores that it gave are kept.")
    return redirect("models", job.project_id)
