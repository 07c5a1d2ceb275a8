from functools import partial
from typing import IO

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.db.models import Max
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from annotation.access import signed_in, study_for
from annotation.bulk import as_json
from annotation.errors import InputError, listed, validated
from annotation.forms import errors_into
from annotation.forms.settings import form_fields
from annotation.links import links_are_local
from annotation.models import Decision, Study
from annotation.offload import offload
from annotation.raters.pages import notice
from annotation.studies.caching import cached_result
from annotation.views.downloads import send_file
from evaluation.judges.jobs import judges_of
from evaluation.report import FORMATS
from evaluation.report.notes import Notes
from evaluation.report.sharing import report_link, share

BODY = "body"


def _write(study: Study, kind: str) -> bytes:
    from evaluation.report.document import build_report
    from evaluation.report.files import report_body, report_file

    return report_body(build_report(study)).encode() if kind == BODY else report_file(study, kind)


def _write_into(study: Study, kind: str, target: IO[bytes]) -> None:
    target.write(_write(study, kind))


def _cached(study: Study, kind: str) -> str:
    """A report also tells of things that change no result."""
    changes = study.events.exclude(action="exported").aggregate(Max("pk"))
    state = [
        changes,
        judges_of(study).aggregate(Max("finished")),
        study.datasheet,
        study.pay,
        study.raters.count(),
        Decision.objects.filter(unit__study=study).count(),
    ]
    return cached_result(
        f"report-{kind}-{as_json(state)}", study, lambda: offload(_write, study, kind)
    ).decode()


def page(request: HttpRequest, pk: int) -> HttpResponse:
    study = study_for(request, pk)
    if "share" in request.POST:
        messages.success(request, share(study, request.POST["share"] == "on", signed_in(request).username))
        return redirect("report", pk)
    form = forms.Form(request.POST or None, initial=study.datasheet)
    form.fields = form_fields(Notes)
    if form.is_valid():
        with errors_into(form):
            validated(Notes, form.cleaned_data).store(study)
            return redirect("report", pk)
    context = {"study": study, "form": form, "link": report_link(study), "links_are_local": links_are_local()}
    try:
        context["body"] = _cached(study, BODY)
    except InputError as error:
        context["problem"] = error
    return render(request, "evaluation/report/page.html", context)


def download(request: HttpRequest, pk: int) -> FileResponse:
    study = study_for(request, pk)
    if (kind := request.GET.get("format", "html")) not in FORMATS:
        raise InputError(f"The format must be one of {listed(FORMATS)}.")
    return send_report(request, study, kind)


def send_report(request: HttpRequest, study: Study, kind: str) -> FileResponse:
    return send_file(request, f"{study.name}-report.{kind}", partial(_write_into, study, kind))


@login_not_required
@never_cache
@require_safe
def shared(request: HttpRequest, token: str) -> HttpResponse:
    if (study := Study.objects.filter(share_token=token).first()) is None:
        return notice(request, "This link does not work", "It is incomplete, or was revoked.", 404)
    return HttpResponse(_cached(study, "html"))
