"""Creating, editing and previewing a study."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from annotation.access import WRITERS, dataset_for, signed_in, study_for
from annotation.causes.guidelines import in_force
from annotation.causes.screening import with_override
from annotation.errors import validated
from annotation.forms import errors_into
from annotation.forms.amendment import AmendmentForm
from annotation.forms.crowd import CrowdForm
from annotation.forms.study import StudyForm, starting_spec
from annotation.models import Dataset, Study
from annotation.offload import offload
from annotation.protocols import PROTOCOLS, get_protocol
from annotation.raters.pages import render_task_page
from annotation.studies import amending
from annotation.studies.drafting import save_draft
from annotation.studies.preview import preview_tasks
from annotation.studies.spec import Override, StudySpec


def new(request: HttpRequest, pk: int) -> HttpResponse:
    dataset = dataset_for(request, pk)
    if "protocol" not in request.GET:
        return render(
            request, "annotation/study_kinds.html", {"dataset": dataset, "protocols": PROTOCOLS.values()}
        )
    start = starting_spec(dataset, get_protocol(request.GET["protocol"]), in_rounds="rounds" in request.GET)
    return _form_page(request, dataset, start, None)


def edit(request: HttpRequest, pk: int) -> HttpResponse:
    study = study_for(request, pk, WRITERS)
    study.require_draft()
    return _form_page(request, study.dataset, study.spec, study)


def crowd(request: HttpRequest, pk: int) -> HttpResponse:
    study = study_for(request, pk, WRITERS)
    study.require_draft()
    form = CrowdForm(study, request.POST or None)
    if form.is_valid():
        with errors_into(form):
            return redirect(save_draft(study.dataset, form.spec(), study))
    return render(request, "annotation/crowd_form.html", {"study": study, "form": form})


def amend(request: HttpRequest, pk: int) -> HttpResponse:
    study = study_for(request, pk, WRITERS)
    study.require_own("plan to change")
    form = AmendmentForm(study, request.POST or None)
    if form.is_valid():
        with errors_into(form):
            amending.amend(study, form.changes(), form.cleaned_data["reason"], signed_in(request).username)
            return redirect(study)
    return render(request, "annotation/amend.html", {"study": study, "form": form})


def _form_page(request: HttpRequest, dataset: Dataset, start: StudySpec, study: Study | None) -> HttpResponse:
    form = StudyForm(dataset, start, request.POST or None)
    if form.is_valid():
        with errors_into(form):
            saved = save_draft(dataset, form.spec(), study)
            return redirect("edit_crowd", saved.pk) if "crowd" in request.POST else redirect(saved)
    context = {"dataset": dataset, "study": study, "form": form, "protocol": get_protocol(start.protocol)}
    return render(request, "annotation/study_form.html", context)


@require_POST
def override(request: HttpRequest, pk: int) -> HttpResponse:
    study, data = study_for(request, pk), request.POST
    chosen = validated(Override, {name: data.get(name, "") for name in ("rule", "item", "reply")})
    save_draft(study.dataset, with_override(study.spec, chosen, keep="keep" in data), study)
    return redirect(f"{study.get_absolute_url()}?rule={chosen.rule}#rule-{chosen.rule}")


def preview(request: HttpRequest, pk: int) -> HttpResponse:
    study = study_for(request, pk)
    tasks = offload(preview_tasks, study)
    revised = {"guidelines": current.text} if (current := in_force(study.pk)) else {}
    return render_task_page(
        request, study.spec, {"preview": tasks, "total": len(tasks)}, previewed=study, **revised
    )
