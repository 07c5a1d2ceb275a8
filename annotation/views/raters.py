"""One rater's page: their record, and what can be done about them."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render

from annotation.access import OWNERS, WRITERS, require_role, signed_in, study_for
from annotation.errors import InputError
from annotation.forms.files import on_disk
from annotation.models import Rater
from annotation.projects import member_ids
from annotation.raters import managing
from annotation.raters.erasing import same_person
from annotation.studies.progress import raters_with_progress


def rater(request: HttpRequest, pk: int, rater_pk: int) -> HttpResponseBase:
    study = study_for(request, pk, WRITERS)
    found = get_object_or_404(raters_with_progress(study).exclude(outcome=Rater.Outcome.ERASED), pk=rater_pk)
    if "workbook" in request.GET:
        return managing.send_workbook(found, signed_in(request).username)
    status = 200
    if request.method == "POST":
        try:
            messages.success(request, _act(request, found))
            return redirect(study)
        except InputError as error:
            messages.error(request, str(error))
            status = 400
    context = {"study": study, "rater": found, "members": member_ids(study.project_id).items()}
    return render(
        request, "annotation/rater.html", context | {"studies": same_person(found).count()}, status=status
    )


def _act(request: HttpRequest, rater: Rater) -> str:
    """Returns what was done."""
    data, actor = request.POST, signed_in(request).username
    if "erase" in data:
        require_role(request, OWNERS)
        return managing.erase(rater, data["erase"], actor)
    if "workbook" in request.FILES:
        with on_disk([request.FILES["workbook"]]) as files:
            return managing.read_workbook(rater, *files[0], actor)
    if "revoke" in data:
        return managing.revoke_link(rater, actor)
    if "member" in data:
        return managing.give_to_member(rater, data["member"])
    if "reinstate" in data:
        return managing.reinstate(rater, actor)
    return managing.exclude(rater, data.get("reason", "").replace("\0", ""), data.get("rule", ""), actor)
