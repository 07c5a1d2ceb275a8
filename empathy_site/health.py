"""Whether the site can serve, and what a visitor is told when it cannot."""

import errno
import sys

from django.contrib.auth.decorators import login_not_required
from django.db import DatabaseError, InterfaceError, InternalError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.views import defaults

from annotation.models import Project
from empathy_site.limits import refusal

RETRY_SECONDS = 5
# PostgreSQL calls it an internal error when a quota or a limit on file size stops a write.
OUTAGES = (OperationalError, InterfaceError, InternalError)
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@login_not_required
def healthz(request: HttpRequest) -> HttpResponse:
    try:
        Project.objects.exists()
    except DatabaseError:
        return HttpResponse("The database is not available.\n", "text/plain", 503)
    return HttpResponse("ok\n", "text/plain")


def unavailable(request: HttpRequest, error: Exception) -> HttpResponse:
    cause = (
        "The database is down, or its disk is full."
        if isinstance(error, OUTAGES)
        else "The server's disk is full."
    )
    text = f"{cause} Nothing that was saved is lost. Try again shortly."
    response = refusal(request, 503, "unavailable", "The site is not available just now", text)
    response["Retry-After"] = RETRY_SECONDS
    return response


def server_error(request: HttpRequest) -> HttpResponse:
    error = sys.exception()
    if isinstance(error, OUTAGES) or (isinstance(error, OSError) and error.errno in NO_ROOM):
        return unavailable(request, error)
    return defaults.server_error(request)
