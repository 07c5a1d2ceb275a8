"""A rater's requests: /api/v1/task/. docs/api.md describes them."""

import orjson
from django.core.exceptions import RequestDataTooBig
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotation.errors import InputError
from annotation.protocols.base import Json
from annotation.raters import queries
from annotation.raters.answers import save_answer, save_draft
from annotation.raters.tasks import one_task, open_task
from annotation.raters.visitor import RefusedError, Visitor, identify


class RaterView(APIView):
    @property
    def default_response_headers(self) -> dict[str, str]:
        return {"Cache-Control": "no-store"}

    def visitor(self) -> Visitor:
        scheme, _, token = self.request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
        return identify(token.strip() if scheme.lower() == "bearer" else "")

    def json_body(self) -> Json:
        try:
            body = orjson.loads(self.request.body)
        except orjson.JSONDecodeError as error:
            raise InputError(f"The body is not valid JSON: {error.msg}.") from None
        except RequestDataTooBig:
            raise InputError("The body is larger than 2.5 MB.") from None
        if not isinstance(body, dict):
            raise InputError("The body must be a JSON object.")
        return body

    def handle_exception(self, exc: Exception) -> Response:
        if isinstance(exc, InputError):
            return Response({"code": "invalid", "detail": str(exc)}, 400)
        if isinstance(exc, RefusedError):
            return Response(
                exc.body, exc.status, headers={"WWW-Authenticate": "Bearer"} if exc.status == 401 else {}
            )
        return super().handle_exception(exc)


class OpenTaskView(RaterView):
    def get(self, request: Request) -> Response:
        visitor, number = self.visitor(), request.query_params.get("number")
        if number is None:
            return Response(open_task(visitor))
        if not number.isdecimal() or len(number) > 9:
            raise InputError("number must be a task's place in your list, counted from 1.")
        return Response(one_task(visitor, queries.TASK_BY_NUMBER, int(number)))


class TaskView(RaterView):
    def get(self, request: Request, pk: int) -> Response:
        return Response(one_task(self.visitor(), queries.TASK_BY_ID, pk))

    def put(self, request: Request, pk: int) -> Response:
        visitor = self.visitor()
        revision = save_answer(visitor, pk, self.json_body())
        try:
            reply = open_task(visitor)
        except RefusedError as refusal:  # a repeat of a saved answer is acknowledged even after a pause
            reply = {"task": None, **refusal.body}
        return Response(reply, headers={"Answer-Revision": str(revision)})


class DraftView(RaterView):
    def put(self, request: Request, pk: int) -> Response:
        save_draft(self.visitor(), pk, self.json_body())
        return Response(status=204)
