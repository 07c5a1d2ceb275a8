from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from annotation import projects
from annotation.access import WRITERS, project_for, projects_of, signed_in
from annotation.models import Membership, Rater, Study
from annotation.protocols import PROTOCOLS
from annotation.protocols.base import Protocol
from annotation.studies.progress import progress_of


def home(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        return redirect(projects.create_project(request.POST.get("name", ""), signed_in(request)))
    listing = projects_of(request).annotate(
        dataset_count=Count("datasets", filter=Q(datasets__ready=True), distinct=True),
        study_count=Count("studies", filter=Q(studies__state__in=Study.State.values), distinct=True),
    )
    demos = Study.objects.filter(
        project__in=projects_of(request, WRITERS), state=Study.State.OPEN, raters__simulated=True
    )
    guests = Rater.objects.filter(study__in=demos, simulated=False).select_related("study").order_by("study")
    trials = [(guest, PROTOCOLS[guest.study.settings["protocol"]]) for guest in guests]
    context = {"projects": listing.order_by("pk"), "trials": trials, "work": _work(request)}
    context["annotates"] = list(projects_of(request, [Membership.Role.ANNOTATOR]))
    return render(request, "annotation/home.html", context)


def _work(request: HttpRequest) -> list[tuple[Rater, Protocol]]:
    """Unfinished first. A study's name is not shown with it, since it may name a system."""
    own = Rater.objects.filter(user=signed_in(request), exclusion="", left=False)
    own = own.filter(study__project__in=projects_of(request, Membership.Role.values)).exclude(
        study__launched=None
    )
    counted = own.annotate(done=Count("assignments", filter=Q(assignments__revision__gt=0)))
    found = sorted(
        counted.select_related("study__project").order_by("-study"),
        key=lambda one: one.study.state == Study.State.CLOSED or one.done == one.tasks,
    )
    return [(one, PROTOCOLS[one.study.settings["protocol"]]) for one in found]


def project(request: HttpRequest, pk: int) -> HttpResponse:
    found = project_for(request, pk)
    simulated = Count("raters", filter=Q(raters__simulated=True))
    studies = list(found.studies.select_related("dataset").annotate(simulated=simulated).order_by("-pk"))
    context = {
        "project": found,
        "datasets": found.datasets.filter(ready=True).annotate(size=Count("items")).order_by("-pk"),
        "studies": progress_of(studies).items(),
        "members": found.memberships.select_related("user").order_by("pk"),
        "invitations": projects.open_invitations().filter(project=found),
        "roles": Membership.Role.values,
    }
    return render(request, "annotation/project.html", context)
