from django.contrib.auth.decorators import login_not_required
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse

from annotation.models import Project


@login_not_required
def healthz(request: HttpRequest) -> HttpResponse:
    try:
        Project.objects.exists()
    except DatabaseError:
        return HttpResponse("The database is not available.\n", "text/plain", 503)
    return HttpResponse("ok\n", "text/plain")
