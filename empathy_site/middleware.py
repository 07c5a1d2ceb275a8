"""Behaviour shared by every page."""

import logging
from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.middleware.gzip import GZipMiddleware
from django.shortcuts import render
from django.urls import Resolver404, resolve
from django.utils.deprecation import MiddlewareMixin

from annotation.errors import InputError
from empathy_site.health import OUTAGES, unavailable
from empathy_site.limits import too_often

logger = logging.getLogger(__name__)

Handler = Callable[[HttpRequest], HttpResponse]

RATER_API = "/api/v1/task/"
ONE_ROUND_TRIP = 14_000  # bytes; compressing less costs CPU and saves the rater no time


def rater_api_shortcut(get_response: Handler) -> Handler:
    """A rater's requests carry a token and no session, so they skip the rest of the middleware."""
    gzip = GZipMiddleware(get_response)

    def dispatch(request: HttpRequest) -> HttpResponse:
        if not request.path_info.startswith(RATER_API):
            return get_response(request)
        try:
            view, args, kwargs = resolve(request.path_info)
        except Resolver404:
            return get_response(request)
        try:
            response: HttpResponse = too_often(request) or view(request, *args, **kwargs)
        except OUTAGES as error:  # every rater keeps trying, so it gets a line in the log and no traceback
            logger.error(
                "A rater's request found the database unavailable: %s", str(error).partition("\n")[0]
            )
            return unavailable(request, error)
        if len(response.content) > ONE_ROUND_TRIP:
            gzip.process_response(request, response)
        return response

    return dispatch


class GZipPagesMiddleware(GZipMiddleware):
    """A download goes as it is. Compressing a large one takes longer than making it, and raters' CPU."""

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        download = getattr(response, "as_attachment", False)
        return response if download else super().process_response(request, response)


class InputErrorMiddleware(MiddlewareMixin):
    """Shows a refusal that no form caught as a page that names its cause."""

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if not isinstance(exception, InputError):
            return None
        return render(request, "notice.html", {"title": "That did not work", "text": exception}, status=400)
