"""One rater's page: their record, and what can be done about them."""

from io import BytesIO

from django.contrib import messages
from django.http import FileResponse, HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render

from annotation import audit
from annotation.access import OWNERS, WRITERS, require_role, signed_in, study_for
from annotation.errors import InputError, counted
from annotation.forms.files import on_disk
from annotation.models import Rater
from annotation.models.projects import new_token
from annotation.offload import offload
from annotation.projects import member_ids
from annotation.raters import seats
from annotation.raters.erasing import erase, same_person
from annotation.raters.offline import read_workbook, write_workbook
from annotation.studies.progress import raters_with_progress


def rater(request: HttpRequest, pk: int, rater_pk: int) -> HttpResponseBase:
    study = study_for(request, pk, WRITERS)
    found = get_object_or_404(raters_with_progress(study).exclude(outcome=Rater.Outcome.ERASED), pk=rater_pk)
    if "workbook" in request.GET:
        content = BytesIO(offload(_workbook, found))
        audit.record(signed_in(request).username, "exported the workbook of", found)
        return FileResponse(content, as_attachment=True, filename=f"{found.name.replace('/', '-')}.xlsx")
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


def _workbook(rater: Rater) -> bytes:
    write_workbook(rater, buffer := BytesIO())
    return buffer.getvalue()


def _act(request: HttpRequest, rater: Rater) -> str:
    """Returns what was done."""
    data, actor = request.POST, signed_in(request).username
    if "erase" in data:
        require_role(request, OWNERS)
        if data["erase"].strip() != rater.name:
            raise InputError(f"To erase this person, type {rater.name}.")
        studies = erase(rater)
        audit.record(
            actor, "erased a person", rater.study, done := f"from {studies} of this project's studies"
        )
        return f"The person is erased {done}. Backups and exports made earlier still hold them."
    if "workbook" in request.FILES:
        with on_disk([request.FILES["workbook"]]) as files:
            saved = counted(offload(read_workbook, rater, *files[0]), "answer")
        audit.record(actor, "read the workbook of", rater, saved)
        return f"Saved {saved} of {rater.name}."
    if "revoke" in data:
        Rater.objects.filter(pk=rater.pk).update(token=new_token())
        audit.record(actor, "revoked the link of", rater)
        return f"The old link of {rater.name} no longer works. Their work is kept under a new one."
    if "member" in data and not rater.platform_id:
        user = member_ids(rater.study.project_id).get(data["member"])
        Rater.objects.filter(pk=rater.pk).update(user=user)
        return f"This work is on {data['member'] if user else 'nobody'}'s home page."
    if "reinstate" in data:
        lost = seats.reinstate(rater)
        audit.record(actor, "reinstated", rater)
        taken = f" Others took {lost} of their seats meanwhile; answers there do not count." if lost else ""
        return f"{rater.name} counts again.{taken}"
    reason, rule = data.get("reason", "").replace("\0", "").strip(), data.get("rule", "")
    seats.exclude(rater, reason, rule)
    audit.record(actor, "excluded", rater, ": ".join(filter(None, [rule, reason])))
    return f"{rater.name} is excluded. Their answers stay on record."
