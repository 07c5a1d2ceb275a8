"""Running a study: its state, links and raters."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from annotation.access import require_role, signed_in, study_for
from annotation.causes.screening import caught_by_rule
from annotation.errors import InputError
from annotation.forms import LongText
from annotation.links import links_are_local
from annotation.models import Rater, Study
from annotation.offload import offload
from annotation.protocols import get_protocol
from annotation.raters import managing
from annotation.studies import running
from annotation.studies.preview import study_size
from annotation.studies.progress import free_seats, places_needed, progress_of, raters_with_progress

RATERS_PER_PAGE = 50


def overview(request: HttpRequest, pk: int) -> HttpResponse:
    study = study_for(request, pk)
    spec = study.spec
    size = offload(study_size, study) if study.state == Study.State.DRAFT else None
    polling = "HX-Request" in request.headers and "panel" not in request.GET  # only the progress is wanted
    screened = spec.protocol == "cause" and not polling and not study.imported
    raters = raters_with_progress(study).exclude(outcome=Rater.Outcome.ERASED)
    outcomes = (
        study.raters.exclude(platform_id="").values_list("outcome").annotate(Count("pk")).order_by("outcome")
    )
    context = {
        "study": study,
        "spec": spec,
        "protocol": get_protocol(spec.protocol),
        "progress": progress_of([study])[study],
        "raters": Paginator(raters, RATERS_PER_PAGE).get_page(request.GET.get("page")),
        "outcomes": [(Rater.Outcome(kind).label if kind else "not finished", n) for kind, n in outcomes],
        "places": places_needed(study),
        "consent_forms": study.consent_forms.order_by("-version"),
        "links_are_local": links_are_local(),
        "free_seats": 0 if study.stopped_at else free_seats(study),
        "size": size,
        "may_delete": vars(request)["role"] in running.may_delete(study),
        "polling": polling,
        "rules": caught_by_rule(study, size.caught if size else None) if screened else [],
    }
    return render(request, "annotation/study.html", context)


@require_POST
def act(request: HttpRequest, pk: int, action: str) -> HttpResponse:
    study, actor = study_for(request, pk), signed_in(request).username
    try:
        if action == "launch":
            messages.success(request, running.launch(study, actor))
        elif action in running.TRANSITIONS:
            running.move(study, action, actor)
        elif action == "revoke":
            messages.success(request, running.revoke_crowd_link(study, actor))
        elif action == "consent":
            text, warning = (
                LongText(required=False).clean(request.POST.get(name, "").replace("\0", ""))
                for name in ("text", "warning")
            )
            messages.success(request, running.change_consent(study, text, warning, actor))
        elif action == "add-rater":
            rater = managing.add(study, request.POST.get("name", ""), actor)
            messages.success(request, f"{rater.name} has taken {rater.tasks} of the free seats.")
        elif action == "delete":
            require_role(request, running.may_delete(study))
            messages.success(request, running.delete(study, request.POST.get("confirm", ""), actor))
            return redirect(study.project)
        else:
            raise Http404
    except InputError as error:
        messages.error(request, str(error))
    return redirect(study)
