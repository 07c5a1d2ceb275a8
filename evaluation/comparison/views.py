from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from annotation.access import dataset_for, signed_in
from annotation.errors import validated
from annotation.forms import errors_into
from annotation.forms.files import FilesField, on_disk
from annotation.forms.selection import SelectionForm
from annotation.offload import offload
from evaluation.comparison.jobs import create_comparison
from evaluation.comparison.spec import ALL_METHODS, KS, Comparison, ComparisonSpec
from evaluation.experiments import NAME_HELP
from generation.forms import PresetForm
from generation.jobs.tasks import enqueue

USUAL_ITEMS = 100


def _checkboxes(values: list[Any], **options: Any) -> forms.Field:
    choices = [(value, value) for value in values]
    return forms.MultipleChoiceField(choices=choices, widget=forms.CheckboxSelectMultiple, **options)


class ComparisonForm(PresetForm, SelectionForm):
    held_out = True

    name = forms.CharField(help_text=NAME_HELP)
    methods = _checkboxes(ALL_METHODS, initial=ALL_METHODS)
    ks = _checkboxes(
        list(KS), initial=[2], label="Examples (k)", help_text="Each few-shot method runs with each k."
    )
    atomic = FilesField(
        label="ATOMIC-2020 rows",
        required=False,
        help_text="Optional. A commonsense model is then trained on them first.",
    )

    def spec(self, is_administrator: bool) -> ComparisonSpec:
        chosen = {name: self.cleaned_data[name] for name in ("name", "methods", "ks")}
        chosen |= {"preset": self.preset, "settings": self.configured(is_administrator)}
        return validated(ComparisonSpec, chosen | {"selection": self.selection()})


def compare(request: HttpRequest, pk: int) -> HttpResponse:
    dataset, preset = dataset_for(request, pk), request.GET.get("preset", "small")
    form = ComparisonForm(
        dataset, request.POST or None, files=request.FILES or None, kind=Comparison, preset=preset
    )
    form.initial["items"] = USUAL_ITEMS
    if form.is_valid():
        with errors_into(form), on_disk(form.cleaned_data["atomic"]) as files:
            spec = form.spec(signed_in(request).is_superuser)
            return redirect(
                enqueue(
                    offload(
                        create_comparison, dataset, spec, files, form.chosen_queue(), "count" in request.POST
                    )
                )
            )
    return render(request, "evaluation/comparison/compare.html", {"dataset": dataset, "form": form})
