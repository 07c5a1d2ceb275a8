from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotation import projects
from annotation.access import project_for, projects_of, projects_owned, signed_in
from annotation.models import Membership, Rater, Study
from annotation.protocols import PROTOCOLS
from annotation.studies.progress import progress_of


def home(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        return redirect(projects.create_project(request.POST.get("name", ""), signed_in(request)))
    listing = projects_of(request).annotate(
        dataset_count=Count("datasets", filter=Q(datasets__ready=True), distinct=True),
        study_count=Count("studies", distinct=True),
    )
    demos = Study.objects.filter(
        project__in=projects_of(request), state=Study.State.OPEN, raters__simulated=True
    )
    guests = Rater.objects.filter(study__in=demos, simulated=False).select_related("study").order_by("study")
    trials = [(guest, PROTOCOLS[guest.study.settings["protocol"]]) for guest in guests]
    return render(request, "annotation/home.html", {"projects": listing.order_by("pk"), "trials": trials})


def project(request: HttpRequest, pk: int) -> HttpResponse:
    found = project_for(request, pk)
    simulated = Count("raters", filter=Q(raters__simulated=True))
    studies = list(found.studies.select_related("dataset").annotate(simulated=simulated).order_by("-pk"))
    context = {
        "project": found,
        "datasets": found.datasets.filter(ready=True).annotate(size=Count("items")).order_by("-pk"),
        "studies": [(s, PROTOCOLS[s.settings["protocol"]], done) for s, done in progress_of(studies).items()],
        "members": found.memberships.select_related("user").order_by("pk"),
        "invitations": projects.open_invitations().filter(project=found),
        "is_owner": projects_owned(request).filter(pk=pk).exists(),
    }
    return render(request, "annotation/project.html", context)


@require_POST
def members(request: HttpRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(projects_owned(request), pk=pk)
    if name := request.POST.get("remove"):
        found.memberships.filter(user__username=name).exclude(role=Membership.Role.OWNER).delete()
        messages.success(request, f"{name} is no longer a member.")
    elif token := request.POST.get("revoke"):
        found.invitations.filter(token=token).delete()
    else:
        projects.invite(found)
    return redirect(f"{found.get_absolute_url()}#members")
