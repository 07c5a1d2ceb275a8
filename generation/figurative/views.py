from functools import partial
from itertools import groupby
from typing import Any

from django import forms
from django.core.paginator import Paginator
from django.db.models import Exists, OuterRef, Q
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from annotation.access import dataset_for, find, signed_in
from annotation.errors import InputError
from annotation.forms import errors_into
from annotation.models import Response
from annotation.names import REFERENCE
from annotation.views.downloads import download
from generation.figurative import FIGURES, TASK
from generation.figurative.counts import ANY, PRESENT, count_figures, export_tags
from generation.figurative.detection import Detection, create_detection
from generation.forms import PresetForm
from generation.jobs.tasks import enqueue
from generation.models import FigureTag
from generation.trained import models_of

PER_PAGE = 20
SHOWN = {
    "": ("All responses", Q()),
    ANY: ("With any figure", PRESENT),
    **{figure: (f"With {figure}", PRESENT & Q(figure=figure)) for figure in FIGURES},
    "corrected": ("Corrected", Q(corrected__isnull=False)),
}


def figures(request: HttpRequest, pk: int) -> HttpResponse:
    dataset = dataset_for(request, pk)
    form = PresetForm(request.POST or None, kind=Detection, preset=request.GET.get("preset", "small"))
    form.fields["systems"] = forms.MultipleChoiceField(
        label="Tag the responses of",
        choices=[(name, name) for name in dataset.system_ids()],
        initial=[REFERENCE],
        widget=forms.CheckboxSelectMultiple,
    )
    if form.is_valid():
        with errors_into(form):
            chosen = form.configured(signed_in(request).is_superuser), form.cleaned_data["systems"]
            return redirect(enqueue(create_detection(dataset, *chosen, form.chosen_queue())))
    counts = count_figures(dataset)
    tagged = [row["system"] for row in counts]
    system = request.GET.get("system") or next(iter(tagged), "")
    show = request.GET.get("show", "")
    tags = FigureTag.objects.filter(SHOWN.get(show, SHOWN[""])[1], response=OuterRef("pk"))
    own = Response.objects.filter(Exists(tags), system__dataset=dataset, system__name=system)
    if search := request.GET.get("search", "").strip():
        own = own.filter(Q(text__icontains=search) | Q(item__key=search))
    listed = own.select_related("item").prefetch_related("figure_tags").defer("details").order_by("pk")
    page = Paginator(listed, PER_PAGE).get_page(request.GET.get("page"))
    context = {
        "dataset": dataset,
        "counts": counts,
        "form": form,
        "has_detector": models_of(dataset.project).filter(task=TASK).exists(),
        "filter": {"system": system, "systems": tagged, "show": show, "search": search},
        "choices": [(key, title) for key, (title, _) in SHOWN.items()],
        "page": page,
        "responses": [(response, _sentences(response)) for response in page],
    }
    return render(request, "generation/figures/page.html", context)


def _sentences(response: Response) -> list[dict[str, Any]]:
    tags = sorted(response.figure_tags.all(), key=lambda tag: (tag.start, FIGURES.index(tag.figure)))
    return [
        {"text": response.text[start:end], "tags": list(own)}
        for (start, end), own in groupby(tags, key=lambda tag: (tag.start, tag.end))
    ]


@require_POST
def correct(request: HttpRequest, pk: int) -> HttpResponse:
    """The request says what the tag should be, so sending it twice changes nothing more."""
    tag = find(request, FigureTag.objects.all(), "response__system__dataset__project", pk)
    if request.POST.get("present") not in ("0", "1"):
        raise InputError("Say whether the sentence holds the figure.")
    tag.correct(request.POST["present"] == "1", signed_in(request).username)
    dataset = tag.response.system.dataset
    if request.headers.get("HX-Request"):
        return render(
            request, "generation/figures/corrected.html", {"tag": tag, "counts": count_figures(dataset)}
        )
    return redirect("figures", dataset.pk)


def export(request: HttpRequest, pk: int) -> FileResponse:
    dataset = dataset_for(request, pk)
    return download(request, f"{dataset.name}-figures", partial(export_tags, dataset))
