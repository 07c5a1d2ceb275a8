"""A rater's requests: /api/v1/task/. docs/api.md describes them."""

from contextlib import suppress
from typing import Any

import orjson
from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.views import View

from annotation.bodies import json_object
from annotation.causes.segmentation import correct_sentences
from annotation.documents import Json
from annotation.errors import InputError
from annotation.raters import queries
from annotation.raters.answers import save_answer, save_draft
from annotation.raters.pages import guidelines_of
from annotation.raters.queueing import in_turn
from annotation.raters.tasks import one_task, open_task
from annotation.raters.visitor import RefusedError, identify


def _json(body: Json, status: int = 200, headers: dict[str, Any] | None = None) -> HttpResponse:
    return HttpResponse(orjson.dumps(body), "application/json", status, headers=headers)


class RaterView(View):
    """JSON in and JSON out, without the time that REST framework would take."""

    http_method_names = ["get", "put"]

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        scheme, _, token = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
        # Read it now, so that a slow upload holds up nobody else. One that is too large is refused later.
        with suppress(RequestDataTooBig):
            request.body  # noqa: B018
        try:
            with in_turn():
                self.visitor = identify(token.strip() if scheme.lower() == "bearer" else "")
                response = super().dispatch(request, *args, **kwargs)
        except InputError as error:
            response = _json({"code": "invalid", "detail": str(error)}, 400)
        except RefusedError as refusal:
            challenge = {"WWW-Authenticate": "Bearer"} if refusal.status == 401 else None
            response = _json(refusal.body, refusal.status, challenge)
        response["Cache-Control"] = "no-store"
        return response

    def http_method_not_allowed(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        allowed = ", ".join(name.upper() for name in self.http_method_names if hasattr(self, name))
        detail = f'Method "{request.method}" not allowed.'
        return _json({"code": "bad_method", "detail": detail}, 405, {"Allow": allowed})


class OpenTaskView(RaterView):
    def get(self, request: HttpRequest) -> HttpResponse:
        if (number := request.GET.get("number")) is None:
            return _json(open_task(self.visitor))
        if not number.isdecimal() or len(number) > 9:
            raise InputError("number must be a task's place in your list, counted from 1.")
        return _json(one_task(self.visitor, queries.TASK_BY_NUMBER, int(number)))


class TaskView(RaterView):
    def get(self, request: HttpRequest, pk: int) -> HttpResponse:
        return _json(one_task(self.visitor, queries.TASK_BY_ID, pk))

    def put(self, request: HttpRequest, pk: int) -> HttpResponse:
        revision = save_answer(self.visitor, pk, json_object(request))
        try:
            reply = open_task(self.visitor)
        except RefusedError as refusal:  # the answer is acknowledged even if the study is no longer open
            reply = {"task": None, **refusal.body}
        return _json(reply, headers={"Answer-Revision": revision})


class DraftView(RaterView):
    def put(self, request: HttpRequest, pk: int) -> HttpResponse:
        save_draft(self.visitor, pk, json_object(request))
        return HttpResponse(status=204)


class SentencesView(RaterView):
    def put(self, request: HttpRequest, pk: int) -> HttpResponse:
        return _json(correct_sentences(self.visitor, pk, json_object(request)))


class GuidelinesView(RaterView):
    def get(self, request: HttpRequest) -> HttpResponse:
        version, text = guidelines_of(self.visitor)
        return _json({"version": version, "text": text})
