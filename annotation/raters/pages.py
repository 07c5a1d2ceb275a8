"""The pages that raters open: their private link and a study's crowd link."""

import re

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from annotation.causes.guidelines import in_force
from annotation.models import Round, Study
from annotation.protocols import get_protocol
from annotation.protocols.base import Json
from annotation.raters.seats import admit
from annotation.raters.visitor import RefusedError, identify
from annotation.studies.spec import StudySpec

# Preloaded, so that they take one round trip.
SHARED_MODULES = ("dom", "storage", "server", "outbox", "guidelines", "notices")
PLATFORM_ID = re.compile(r"[\w.@+\-]{1,100}")


def render_task_page(request: HttpRequest, spec: StudySpec, source: Json, **context: object) -> HttpResponse:
    """The study's name stays off the page, since it may name a system."""
    protocol = get_protocol(spec.protocol)
    config = {
        "protocol": protocol.key,
        "criteria": [
            c.model_dump(mode="json", exclude={"examples", "example_context"}) for c in spec.criteria
        ],
        "pick": spec.most_supportive,
        **source,
    }
    page = {"protocol": protocol, "guidelines": spec.guidelines, "criteria": spec.criteria, "config": config}
    own = ("post", "sentences") if protocol.key == "cause" else ("choices",)
    modules = [f"annotation/{name}.js" for name in (*SHARED_MODULES, *own, protocol.key)]
    return render(request, "annotation/task.html", page | context | {"modules": modules})


def _notice(request: HttpRequest, title: str, text: object, status: int) -> HttpResponse:
    return render(request, "notice.html", {"title": title, "text": text, "for_rater": True}, status=status)


@login_not_required
@never_cache
def rater_page(request: HttpRequest, token: str) -> HttpResponse:
    try:
        visitor = identify(token)
    except RefusedError as refusal:
        return _notice(request, "This link does not work", refusal, 403 if refusal.status == 403 else 404)
    source = {
        "token": token,
        "api": reverse("open_task"),
        "total": visitor.tasks,
        "guidelines": visitor.guidelines,
    }
    closed = Round.objects.filter(study=visitor.study, state=Round.State.CLOSED)
    context: dict[str, object] = {"closed_rounds": closed if visitor.spec.rounds else []}
    if current := in_force(visitor.study):
        source["guidelines"], context["guidelines"] = current.version, current.text
    return render_task_page(request, visitor.spec, source, **context)


@login_not_required
@never_cache
@require_GET
def crowd_entry(request: HttpRequest, token: str) -> HttpResponse:
    study = Study.objects.filter(crowd_token=token).first()
    if study is None or study.spec.crowd is None:
        return _notice(request, "This link does not work", RefusedError("bad_link"), 404)
    platform_id = request.GET.get("PROLIFIC_PID", "").strip()
    if not PLATFORM_ID.fullmatch(platform_id):
        text = (
            "This link came without your participant ID (PROLIFIC_PID). Open the study from Prolific again."
        )
        return _notice(request, "Your ID is missing", text, 400)
    if rater := admit(study, platform_id):
        return redirect(rater)
    if study.state != Study.State.OPEN:
        refusal = RefusedError(study.state)
        return _notice(request, "This study is not open", refusal, refusal.status)
    text = "There is no work left in this study. Please return your submission. Thank you for your interest."
    return _notice(request, "This study is full", text, 200)
