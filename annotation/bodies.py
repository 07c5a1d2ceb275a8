"""A request's JSON body."""

from typing import Any

import orjson
from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest

from annotation.errors import InputError


def json_object(request: HttpRequest) -> dict[str, Any]:
    try:
        body = orjson.loads(request.body)
    except orjson.JSONDecodeError as error:
        raise InputError(f"The body is not valid JSON: {error.msg}.") from None
    except RequestDataTooBig:
        raise InputError("The body is larger than 2.5 MB.") from None
    if not isinstance(body, dict):
        raise InputError("The body must be a JSON object.")
    return body
