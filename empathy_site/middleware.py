"""Behaviour shared by every page."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin

from annotation.errors import InputError

Handler = Callable[[HttpRequest], HttpResponse]

# Inline styles are for the charts' SVG. No inline script runs, and nothing loads from another host.
POLICY = "default-src 'self'; style-src 'self' 'unsafe-inline'; base-uri 'none'; frame-ancestors 'none'"


def content_security_policy(get_response: Handler) -> Handler:
    def add_policy(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response["Content-Security-Policy"] = POLICY
        return response

    return add_policy


class InputErrorMiddleware(MiddlewareMixin):
    """Shows a refusal that no form caught as a page that names its cause."""

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if not isinstance(exception, InputError):
            return None
        return render(request, "notice.html", {"title": "That did not work", "text": exception}, status=400)
