from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from annotation.access import find, project_for
from annotation.errors import quoted
from annotation.models import Response
from generation.jobs import states
from generation.jobs.tasks import UNREACHABLE, enqueue
from generation.jobs.workers import live_workers, missing_worker, served_queues
from generation.models import Job

EXAMPLES = 3
JOBS_PER_PAGE = 25
LOG_LINES = 200


def job_for(request: HttpRequest, pk: int, **conditions: Any) -> Job:
    jobs = Job.objects.defer("items").select_related("project", "dataset").filter(**conditions)
    return find(request, jobs, "project", pk)


def listing(request: HttpRequest, jobs: QuerySet[Job]) -> dict[str, Any]:
    states.requeue_silent()
    light = (
        jobs.filter(parent=None)
        .defer("items", "result", "losses", "spec")
        .select_related("dataset")
        .order_by("-pk")
    )
    page, served = Paginator(light, JOBS_PER_PAGE).get_page(request.GET.get("page")), served_queues()
    return {
        "page": page,
        "jobs": [(job, missing_worker(job, served)) for job in page],
        "active": any(job.active for job in page),
    }


def jobs(request: HttpRequest, pk: int) -> HttpResponse:
    project = project_for(request, pk)
    context = {"project": project, "workers": live_workers()} | listing(request, project.jobs.all())
    return render(request, "generation/jobs.html", context)


def job(request: HttpRequest, pk: int) -> HttpResponse:
    states.requeue_silent()
    found = job_for(request, pk)
    latest = (
        Response.objects.filter(system=found.system_id or 0).select_related("item").order_by("-pk")[:EXAMPLES]
    )
    lines = list(found.log.order_by("-pk")[:LOG_LINES])[::-1]
    unsent = found.state == Job.State.QUEUED and any(line.text == UNREACHABLE for line in lines[-1:])
    context = {
        "job": found,
        "project": found.project,
        "dataset": found.dataset,
        "latest": latest,
        "steps": [(step, "") for step in found.steps.defer("items", "result").order_by("pk")],
        "missing_worker": missing_worker(found, served_queues()) or UNREACHABLE * unsent,
        "log": lines,
    }
    return render(request, "generation/job.html", context)


def log(request: HttpRequest, pk: int) -> HttpResponse:
    lines = (
        f"{line.created:%Y-%m-%d %H:%M:%S} {line.text}\n" for line in job_for(request, pk).log.order_by("pk")
    )
    return HttpResponse(lines, content_type="text/plain; charset=utf-8")


@require_POST
def cancel(request: HttpRequest, pk: int) -> HttpResponse:
    states.cancel(found := job_for(request, pk))
    return redirect(found)


@require_POST
def retry(request: HttpRequest, pk: int) -> HttpResponse:
    found = job_for(request, pk)
    states.retry(found := found.parent or found)
    return redirect(enqueue(found))


@require_POST
def move_to_cpu(request: HttpRequest, pk: int) -> HttpResponse:
    states.move(found := job_for(request, pk), Job.Queue.CPU)
    return redirect(enqueue(found))


@require_POST
def discard(request: HttpRequest, pk: int) -> HttpResponse:
    if not states.discard(found := job_for(request, pk)):
        return redirect(found)
    messages.success(request, f"Discarded {quoted(found.title)}.")
    return redirect("jobs", found.project_id)
