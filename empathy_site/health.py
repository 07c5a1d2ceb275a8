"""Whether the site can serve, and what a visitor is told when it cannot."""

import errno
import sys

from django.contrib.auth.decorators import login_not_required
from django.db import DatabaseError, InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.views import defaults

from annotation.models import Project
from empathy_site.limits import refusal

RETRY_SECONDS = 5


@login_not_required
def healthz(request: HttpRequest) -> HttpResponse:
    try:
        Project.objects.exists()
    except DatabaseError:
        return HttpResponse("The database is not available.\n", "text/plain", 503)
    return HttpResponse("ok\n", "text/plain")


def unavailable(request: HttpRequest, error: BaseException | None) -> HttpResponse | None:
    """For a fault that will pass. None for any other."""
    if isinstance(error, OperationalError | InterfaceError):
        cause = "The database is not available, or its disk is full."
    elif isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        cause = "The server's disk is full."
    else:
        return None
    text = f"{cause} Nothing that was saved is lost. Try again shortly."
    response = refusal(request, 503, "unavailable", "The site is not available just now", text)
    response["Retry-After"] = RETRY_SECONDS
    return response


def server_error(request: HttpRequest) -> HttpResponse:
    return unavailable(request, sys.exception()) or defaults.server_error(request)
