"""Running a study: its state, links and raters."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from annotation import audit
from annotation.access import signed_in, study_for
from annotation.causes.screening import caught_by_rule
from annotation.errors import InputError
from annotation.forms import LongText
from annotation.links import links_are_local
from annotation.models import Rater, Study
from annotation.models.projects import new_token
from annotation.offload import offload
from annotation.protocols import get_protocol
from annotation.raters import seats
from annotation.raters.steps import publish_consent
from annotation.studies import lifecycle
from annotation.studies.preview import study_size
from annotation.studies.progress import free_seats, places_needed, progress_of, raters_with_progress

RATERS_PER_PAGE = 50
TRANSITIONS = {"pause": lifecycle.pause, "resume": lifecycle.resume, "close": lifecycle.close}


def overview(request: HttpRequest, pk: int) -> HttpResponse:
    study = study_for(request, pk)
    spec = study.spec
    size = offload(study_size, study) if study.state == Study.State.DRAFT else None
    polling = "HX-Request" in request.headers and "panel" not in request.GET  # only the progress is wanted
    screened = spec.protocol == "cause" and not polling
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
        "polling": polling,
        "rules": caught_by_rule(study, size.caught if size else None) if screened else [],
    }
    return render(request, "annotation/study.html", context)


@require_POST
def act(request: HttpRequest, pk: int, action: str) -> HttpResponse:
    study, actor = study_for(request, pk), signed_in(request).username
    try:
        if action == "launch":
            offload(lifecycle.launch, study)
            audit.record(actor, "launched", study)
            send = "Post its crowd link." if study.spec.crowd else "Send each rater their link."
            messages.success(request, f"The study is open. {send}")
        elif action in TRANSITIONS:
            TRANSITIONS[action](study)
            done = progress_of([study])[study]
            audit.record(actor, f"{action}d", study, f"at {done.answers:,} of {done.seats:,} answers")
        elif action == "revoke":
            Study.objects.filter(pk=pk).update(crowd_token=new_token())
            audit.record(actor, "revoked the crowd link of", study)
            messages.success(
                request, "The old crowd link no longer works. People at work keep their own links."
            )
        elif action == "consent" and study.consent_forms.exists():
            texts = (
                LongText(required=False).clean(request.POST.get(name, "").replace("\0", ""))
                for name in ("text", "warning")
            )
            version = publish_consent(study, *texts).version
            audit.record(actor, "changed the consent form of", study, f"version {version}")
            messages.success(request, f"Version {version} is shown to everyone who has not agreed yet.")
        elif action == "add-rater":
            rater = seats.add_rater(study, request.POST.get("name", ""))
            audit.record(actor, "added", rater)
            messages.success(request, f"{rater.name} has taken {rater.tasks} of the free seats.")
        elif action == "delete":
            lifecycle.delete_draft(study)
            return redirect(study.project)
        else:
            raise Http404
    except InputError as error:
        messages.error(request, str(error))
    return redirect(study)
