"""The page that a rater works on."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from annotation.causes.guidelines import in_force
from annotation.documents import Json
from annotation.models import Round
from annotation.protocols import get_protocol
from annotation.raters.visitor import Visitor
from annotation.studies.spec import StudySpec

# Preloaded, so that they take one round trip.
SHARED_MODULES = ("dom", "storage", "server", "outbox", "guidelines", "notices", "keys")


def render_task_page(
    request: HttpRequest,
    spec: StudySpec,
    source: Json,
    template: str = "annotation/task.html",
    **context: Any,
) -> HttpResponse:
    """The study's name stays off the page, since it may name a system."""
    protocol = get_protocol(spec.protocol)
    config = {
        "protocol": protocol.key,
        "criteria": [
            c.model_dump(mode="json", exclude={"examples", "example_context"}) for c in spec.criteria
        ],
        "pick": spec.most_supportive,
        "skipping": spec.allows_skipping,
        **source,
    }
    page = {"protocol": protocol, "guidelines": spec.guidelines, "spec": spec, "config": config}
    own = ("post", "sentences") if protocol.key == "cause" else ("choices",)
    modules = [f"annotation/{name}.js" for name in (*SHARED_MODULES, *own, protocol.key)]
    return render(request, template, page | context | {"modules": modules})


def notice(request: HttpRequest, title: str, text: object, status: int) -> HttpResponse:
    return render(request, "notice.html", {"title": title, "text": text, "for_rater": True}, status=status)


def guidelines_of(visitor: Visitor) -> tuple[int, str]:
    """The version in force, and its text."""
    current = in_force(visitor.study)
    return (current.version, current.text) if current else (1, visitor.spec.guidelines)


def task_page(request: HttpRequest, visitor: Visitor, token: str) -> HttpResponse:
    spec, (version, text) = visitor.spec, guidelines_of(visitor)
    source = {"token": token, "api": reverse("open_task"), "total": visitor.tasks, "guidelines": version}
    source |= {"crowd": visitor.from_crowd, "briefed": bool(spec.steps.guidelines or spec.first_exercise)}
    closed = Round.objects.filter(study=visitor.study, state=Round.State.CLOSED) if spec.rounds else []
    return render_task_page(request, spec, source, token=token, guidelines=text, closed_rounds=closed)
