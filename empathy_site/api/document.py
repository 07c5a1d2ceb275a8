"""The OpenAPI document, and the page for browsing it."""

from functools import cache
from typing import Any

import orjson
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from annotation.offload import offload


@cache
def _document() -> bytes:
    return offload(_generate)


def _generate() -> bytes:
    from drf_spectacular.generators import SchemaGenerator

    from empathy_site.api.urls import urlpatterns

    document: Any = SchemaGenerator(patterns=urlpatterns).get_schema(public=True)  # type: ignore[no-untyped-call]
    return orjson.dumps(document, default=str, option=orjson.OPT_INDENT_2)


@login_not_required
@require_safe
def openapi(request: HttpRequest) -> HttpResponse:
    return HttpResponse(_document(), "application/json")


@login_not_required
@require_safe
def page(request: HttpRequest) -> HttpResponse:
    return render(request, "empathy_site/api.html")
