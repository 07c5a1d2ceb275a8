"""A rater's requests: /api/v1/task/. docs/api.md describes them."""

import threading
from contextlib import nullcontext
from typing import Any

import orjson
from django.db import connection
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from rest_framework.exceptions import MethodNotAllowed
from rest_framework.request import Request
from rest_framework.views import APIView

from annotation.bodies import json_object
from annotation.causes.segmentation import correct_sentences
from annotation.documents import Json
from annotation.errors import InputError
from annotation.raters import queries
from annotation.raters.answers import save_answer, save_draft
from annotation.raters.pages import guidelines_of
from annotation.raters.tasks import one_task, open_task
from annotation.raters.visitor import RefusedError, Visitor, identify

# SQLite's waiting writers sleep and poll, up to 100 ms at a time, and threads that trade the interpreter lock
# at every statement waste CPU. Queueing whole requests avoids both.
_one_at_a_time = threading.Lock()


def _json(body: Json, status: int = 200, headers: dict[str, Any] | None = None) -> HttpResponse:
    return HttpResponse(orjson.dumps(body), "application/json", status, headers=headers)


class RaterView(APIView):
    """JSON in and JSON out, so the time that negotiating a format takes is saved."""

    http_method_names = ["get", "put"]
    visitor: Visitor

    @property
    def default_response_headers(self) -> dict[str, str]:
        return {"Cache-Control": "no-store"}

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        with _one_at_a_time if connection.vendor == "sqlite" else nullcontext():
            return super().dispatch(request, *args, **kwargs)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        scheme, _, token = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
        self.visitor = identify(token.strip() if scheme.lower() == "bearer" else "")

    def handle_exception(self, exc: Exception) -> Any:
        if isinstance(exc, InputError):
            return _json({"code": "invalid", "detail": str(exc)}, 400)
        if isinstance(exc, MethodNotAllowed):
            return _json(
                {"code": "bad_method", "detail": str(exc)}, 405, {"Allow": ", ".join(self.allowed_methods)}
            )
        if isinstance(exc, RefusedError):
            return _json(exc.body, exc.status, {"WWW-Authenticate": "Bearer"} if exc.status == 401 else None)
        raise exc


class OpenTaskView(RaterView):
    def get(self, request: Request) -> HttpResponse:
        if (number := request.query_params.get("number")) is None:
            return _json(open_task(self.visitor))
        if not number.isdecimal() or len(number) > 9:
            raise InputError("number must be a task's place in your list, counted from 1.")
        return _json(one_task(self.visitor, queries.TASK_BY_NUMBER, int(number)))


class TaskView(RaterView):
    def get(self, request: Request, pk: int) -> HttpResponse:
        return _json(one_task(self.visitor, queries.TASK_BY_ID, pk))

    def put(self, request: Request, pk: int) -> HttpResponse:
        revision = save_answer(self.visitor, pk, json_object(request))
        try:
            reply = open_task(self.visitor)
        except RefusedError as refusal:  # the answer is acknowledged even if the study is no longer open
            reply = {"task": None, **refusal.body}
        return _json(reply, headers={"Answer-Revision": revision})


class DraftView(RaterView):
    def put(self, request: Request, pk: int) -> HttpResponse:
        save_draft(self.visitor, pk, json_object(request))
        return HttpResponse(status=204)


class SentencesView(RaterView):
    def put(self, request: Request, pk: int) -> HttpResponse:
        return _json(correct_sentences(self.visitor, pk, json_object(request)))


class GuidelinesView(RaterView):
    def get(self, request: Request) -> HttpResponse:
        version, text = guidelines_of(self.visitor)
        return _json({"version": version, "text": text})
