"""Behind an HTTPS proxy."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse


def assume_https(
    get_response: Callable[[HttpRequest], HttpResponse],
) -> Callable[[HttpRequest], HttpResponse]:
    """Only a proxy that says `http` gets a redirect. One that says nothing would be sent in a circle."""

    def assume(request: HttpRequest) -> HttpResponse:
        request.META.setdefault("HTTP_X_FORWARDED_PROTO", "https")
        return get_response(request)

    return assume
