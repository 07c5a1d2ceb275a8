"""Running a study: its state, links and raters."""

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotation.access import study_for
from annotation.causes.screening import caught_by_rule
from annotation.errors import InputError
from annotation.links import links_are_local
from annotation.models import Study
from annotation.offload import offload
from annotation.protocols import get_protocol
from annotation.raters import seats
from annotation.studies import lifecycle
from annotation.studies.preview import study_size
from annotation.studies.progress import free_seats, progress_of, raters_with_progress

TRANSITIONS = {"pause": lifecycle.pause, "resume": lifecycle.resume, "close": lifecycle.close}


def overview(request: HttpRequest, pk: int) -> HttpResponse:
    study = study_for(request, pk)
    spec = study.spec
    size = offload(study_size, study) if study.state == Study.State.DRAFT else None
    polling = "HX-Request" in request.headers and "panel" not in request.GET  # only the progress is wanted
    screened = spec.protocol == "cause" and not polling
    context = {
        "study": study,
        "spec": spec,
        "protocol": get_protocol(spec.protocol),
        "progress": progress_of([study])[study],
        "raters": raters_with_progress(study),
        "links_are_local": links_are_local(),
        "free_seats": free_seats(study),
        "size": size,
        "polling": polling,
        "rules": caught_by_rule(study, size.caught if size else None) if screened else [],
    }
    return render(request, "annotation/study.html", context)


@require_POST
def act(request: HttpRequest, pk: int, action: str) -> HttpResponse:
    study = study_for(request, pk)
    try:
        if action == "launch":
            offload(lifecycle.launch, study)
            messages.success(request, "The study is open. Send each rater their link.")
        elif action in TRANSITIONS:
            TRANSITIONS[action](study)
        elif action == "add-rater":
            rater = seats.add_rater(study, request.POST.get("name", ""))
            messages.success(request, f"{rater.name} has taken {rater.tasks} of the free seats.")
        elif action == "delete":
            lifecycle.delete_draft(study)
            return redirect(study.project)
        else:
            raise Http404
    except InputError as error:
        messages.error(request, str(error))
    return redirect(study)


def exclusion(request: HttpRequest, pk: int, rater_pk: int) -> HttpResponse:
    study = study_for(request, pk)
    rater = get_object_or_404(study.raters.exclude(tasks=0), pk=rater_pk)
    if request.method != "POST":
        return render(request, "annotation/exclusion.html", {"study": study, "rater": rater})
    if "reinstate" in request.POST:
        lost = seats.reinstate(rater)
        taken = f" Others took {lost} of their seats meanwhile; answers there do not count." if lost else ""
        messages.success(request, f"{rater.name} counts again.{taken}")
    else:
        seats.exclude(rater, request.POST.get("reason", "").replace("\0", ""))
        messages.success(request, f"{rater.name} is excluded. Their answers stay on record.")
    return redirect(study)
