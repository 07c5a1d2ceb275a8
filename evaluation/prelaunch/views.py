from django.contrib import messages
from django.db.models import Max
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from annotation.access import study_for
from annotation.bulk import as_json
from annotation.errors import InputError
from annotation.models import Response, Study
from annotation.offload import offload
from annotation.studies.caching import cached
from evaluation.prelaunch.findings import findings
from evaluation.prelaunch.fixes import apply_fix
from evaluation.prelaunch.sheet import Finding


def draft_findings(study: Study) -> list[Finding]:
    """Stored text never changes, so they hold until the draft does, or a response is added."""
    state = as_json([study.crowd_token, study.settings, Response.objects.aggregate(Max("pk"))])
    return cached(f"findings-{state}", lambda: offload(findings, study.dataset, study.spec))


def fix_draft(study: Study, kind: str) -> str:
    """Returns what to tell the researcher."""
    return offload(apply_fix, study, kind) or "That is fixed already."


@require_POST
def fix(request: HttpRequest, pk: int) -> HttpResponse:
    study = study_for(request, pk)
    try:
        messages.success(request, fix_draft(study, request.POST.get("kind", "")))
    except InputError as error:
        messages.error(request, str(error))
    return redirect(study)
