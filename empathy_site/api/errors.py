"""Every refusal as {"code", "detail"}."""

from typing import Any, Literal

from django.core.exceptions import PermissionDenied, SuspiciousOperation
from django.db import OperationalError
from django.http import Http404
from pydantic import BaseModel
from rest_framework.exceptions import APIException
from rest_framework.response import Response

from annotation.errors import InputError

Code = Literal[
    "invalid",
    "bad_token",
    "forbidden",
    "not_found",
    "bad_method",
    "too_large",
    "bad_type",
    "too_many",
    "unavailable",
]
CODES: dict[int, Code] = {
    400: "invalid",
    401: "bad_token",
    403: "forbidden",
    404: "not_found",
    405: "bad_method",
    413: "too_large",
    415: "bad_type",
    429: "too_many",
    503: "unavailable",
}


class Error(BaseModel):
    code: Code
    detail: str


def _in_words(detail: Any) -> str:
    if isinstance(detail, dict):
        return " ".join(f"{name}: {_in_words(problem)}" for name, problem in detail.items())
    return " ".join(map(_in_words, detail)) if isinstance(detail, list) else str(detail)


def _refusal(error: Exception) -> tuple[int, str] | None:
    match error:
        case InputError() | SuspiciousOperation():  # the second for a body over Django's limits
            return 400, str(error)
        case PermissionDenied():
            return 403, str(error)
        case Http404():
            return 404, "There is no such thing in the projects that this token reaches."
        case OperationalError():
            return 503, "The database is not available. Try again shortly."
        case APIException():
            return error.status_code, _in_words(error.detail)
    return None


def handle(error: Exception, context: Any) -> Response | None:
    if (found := _refusal(error)) is None:
        return None
    status, detail = found
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return Response(Error(code=CODES[status], detail=detail).model_dump(), status, headers=headers)
