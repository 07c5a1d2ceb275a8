"""A project's members, and its audit log."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from annotation import projects
from annotation.access import OWNERS, project_for, signed_in
from annotation.errors import InputError
from annotation.models import Membership

EVENTS_PER_PAGE = 50


@require_POST
def members(request: HttpRequest, pk: int) -> HttpResponse:
    project, data, actor = project_for(request, pk, OWNERS), request.POST, signed_in(request).username
    try:
        if name := data.get("remove"):
            projects.set_role(project, name, None, actor)
            messages.success(
                request, f"{name} is no longer a member, and the links to their work are revoked."
            )
        elif name := data.get("member"):
            projects.set_role(project, name, role := data.get("role", ""), actor)
            messages.success(request, f"{name} is now {role}.")
        elif token := data.get("revoke"):
            project.invitations.filter(token=token).delete()
        else:
            projects.invite(project, data.get("role", Membership.Role.RESEARCHER), actor)
    except InputError as error:
        messages.error(request, str(error))
    still_in = project.memberships.filter(user=signed_in(request)).exclude(role=Membership.Role.ANNOTATOR)
    return redirect(f"{project.get_absolute_url()}#members" if still_in.exists() else "home")


def log(request: HttpRequest, pk: int) -> HttpResponse:
    project = project_for(request, pk)
    events = project.events.select_related("study", "rater").defer("study__settings").order_by("-pk")
    page = Paginator(events, EVENTS_PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "annotation/log.html", {"project": project, "page": page})
