"""Turns a typed method into an operation: it finds the object, reads the input, and describes both."""

from collections.abc import Callable, Collection
from functools import wraps
from typing import Any, get_type_hints

from django.http import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from pydantic import BaseModel
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from empathy_site.api.inputs import media_types, read_body, read_query
from empathy_site.api.resources import Operations, Shown

Method = Callable[..., Any]

DOCUMENT, FILE = OpenApiTypes.OBJECT, OpenApiTypes.BINARY


class Done(BaseModel):
    detail: str


def _parameters(query: type[BaseModel]) -> list[OpenApiParameter]:
    schema = query.model_json_schema()
    return [
        OpenApiParameter(
            name,
            field.get("anyOf", [field])[0],  # the other is null, which a query string says by leaving it out
            required=name in schema.get("required", []),
            description=field.get("description", ""),
        )
        for name, field in schema["properties"].items()
    ]


def _reply(request: Request, result: Any, gives: Any, status: int) -> HttpResponseBase:
    if isinstance(result, HttpResponseBase):
        return result
    if gives is None:
        return Response(status=204)
    if gives is Done:
        return Response({"detail": result}, status)
    if isinstance(gives, type) and issubclass(gives, Shown):  # as it now stands
        result = gives(gives.seen_by(request).get(pk=result.pk), context={"request": request}).data
    return Response(result, status)


def operation(
    gives: Any,
    status: int = 200,
    roles: Collection[str] | None = None,
    route: Callable[[Method], Any] | None = None,
) -> Callable[[Method], Any]:
    """The method gets the object in the address, if any, then its arguments named `body` and `query`.

    `gives` is a `Shown` for the object that it returns, `Done` for a sentence, or None for no content.
    """

    def decorate(method: Method) -> Any:
        body, query = map(get_type_hints(method).get, ("body", "query"))

        @wraps(method)
        def handle(view: Operations, request: Request, pk: int | None = None) -> HttpResponseBase:
            found = [] if pk is None else [view.serializer_class.find(request, pk, roles)]
            given = {"body": read_body(request, body)} if body else {}
            given |= {"query": read_query(request, query)} if query else {}
            return _reply(request, method(view, *found, **given), gives, status)

        code = 204 if gives is None else status
        return extend_schema(
            request=body and dict.fromkeys(media_types(body), body),
            parameters=query and _parameters(query),
            responses={(code, "*/*") if gives is FILE else code: gives},
            filters=False,
        )(route(handle) if route else handle)

    return decorate


def _at_its_name(verb: str) -> Callable[..., Callable[[Method], Any]]:
    def extra(
        gives: Any, status: int = 200, roles: Collection[str] | None = None, detail: bool = True
    ) -> Callable[[Method], Any]:
        def route(method: Method) -> Any:
            return action([verb], detail, method.__name__.replace("_", "-"))(method)  # type: ignore[list-item]

        return operation(gives, status, roles, route)

    return extra


# An operation whose address ends in the method's name.
get, post, put = map(_at_its_name, ("get", "post", "put"))
