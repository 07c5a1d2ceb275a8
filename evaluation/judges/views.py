from functools import partial

from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from annotation.access import signed_in, study_for
from annotation.forms import errors_into
from annotation.views.downloads import download
from evaluation.judges.jobs import create_judging, export_judge, judges_of
from evaluation.judges.settings import KIND, Judge
from evaluation.judges.tables import judge_tables
from evaluation.judges.work import assessments
from generation.forms import PresetForm
from generation.jobs.tasks import enqueue
from generation.jobs.views import job_for, listing
from generation.models import Job


def judges(request: HttpRequest, pk: int) -> HttpResponse:
    study = study_for(request, pk)
    study.require_own("guidelines for a model judge")
    form = PresetForm(request.POST or None, kind=Judge, preset="small")
    if form.is_valid():
        with errors_into(form):
            settings = form.configured(signed_in(request).is_superuser)
            return redirect(enqueue(create_judging(study, settings, form.chosen_queue(not settings.api))))
    found = assessments(study)
    shown = [one | {"tables": list(judge_tables(one["criteria"], study.spec.names))} for one in found]
    unfinished = listing(request, judges_of(study).exclude(state=Job.State.DONE))
    return render(
        request, "evaluation/judges.html", {"study": study, "form": form, "judges": shown} | unfinished
    )


def export(request: HttpRequest, pk: int) -> FileResponse:
    job = job_for(request, pk, kind=KIND, state=Job.State.DONE)
    return download(request, f"judge-{pk}-model-labelled", partial(export_judge, job))
