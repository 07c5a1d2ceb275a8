"""The Pay tab. It shows platform ids and spends money, so it is the owner's alone."""

import os
from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import content_disposition_header
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from annotation import audit
from annotation.access import OWNERS, signed_in, study_for
from annotation.errors import InputError, counted
from annotation.forms import LongText, errors_into
from annotation.forms.files import on_disk
from annotation.forms.settings import form_fields
from annotation.links import links_are_local
from annotation.models import Study
from annotation.offload import offload
from annotation.pay import paying
from annotation.pay.ledger import ledger_of
from annotation.pay.prolific import Prolific
from annotation.pay.submissions import read_export, store_submissions
from annotation.pay.terms import Terms, cents, change_terms, terms_of
from annotation.studies.progress import places_needed


class TermsForm(forms.Form):
    def __init__(self, study: Study, data: Any) -> None:
        super().__init__(data, initial=terms_of(study).model_dump())
        self.fields.update(form_fields(Terms))
        for name in ("reward", "bonus", "screened_out"):
            own = self.fields[name]
            self.fields[name] = forms.DecimalField(
                min_value=0, decimal_places=2, label=own.label, help_text=own.help_text
            )


class DraftForm(forms.Form):
    title = forms.CharField(max_length=120, help_text="Participants see this, and the description.")
    description = LongText()
    minutes = forms.IntegerField(min_value=1, max_value=1440, label="Estimated minutes")


def _crowd_study(request: HttpRequest, pk: int) -> Study:
    if (study := study_for(request, pk, OWNERS)).spec.crowd is None:
        raise Http404
    return study


def _site_token(request: HttpRequest) -> str:
    """Anyone can own a project, so only an administrator may spend from the site's own account."""
    return os.environ.get("PROLIFIC_API_TOKEN", "") * signed_in(request).is_superuser


def _api(request: HttpRequest) -> Prolific:
    return Prolific(request.POST.get("token") or _site_token(request))


def _page(request: HttpRequest, study: Study, template: str, **context: Any) -> HttpResponse:
    own = {"study": study, "has_token": bool(_site_token(request)), "terms": terms_of(study)}
    return render(request, f"annotation/pay/{template}.html", own | context)


def overview(request: HttpRequest, pk: int) -> HttpResponse:
    study = _crowd_study(request, pk)
    form = TermsForm(study, request.POST or None)
    if form.is_valid():
        with errors_into(form):
            change_terms(study, **form.cleaned_data)
            return redirect("pay", pk)
    ledger = ledger_of(study)
    context = {
        "form": form,
        "draft": DraftForm(initial={"description": study.spec.steps.content_warning}),
        "ledger": ledger,
        "summary": ledger.summary(),
        "shown": paying.fingerprint(ledger.bonus_list()),
        "batches": study.bonus_batches.order_by("pk"),
        "places": places_needed(study),
        "submissions": study.submissions.count(),
        "links_are_local": links_are_local(),
    }
    return _page(request, study, "overview", **context)


def download(request: HttpRequest, pk: int) -> HttpResponse:
    study = _crowd_study(request, pk)
    kind, ledger = "bonus" if "bonus" in request.GET else "approval", ledger_of(study)
    audit.record(signed_in(request).username, "exported", study, f"the {kind} list, with platform ids")
    name = content_disposition_header(True, f"{study.name.replace('/', '-')}-{kind}.txt") or ""
    text = ledger.bonus_list() if kind == "bonus" else ledger.approval_list()
    return HttpResponse(text, "text/plain; charset=utf-8", headers={"Content-Disposition": name})


def _reconcile(request: HttpRequest, study: Study) -> str:
    if "file" not in request.FILES:
        raise InputError("Choose Prolific's demographic export.")
    with on_disk([request.FILES["file"]]) as files:
        return f"Read {counted(store_submissions(study, offload(read_export, *files[0])), 'submission')}."


def _draft(request: HttpRequest, study: Study) -> str:
    if not (form := DraftForm(request.POST)).is_valid():
        raise InputError("A draft needs a title, a description and an estimate in minutes.")
    paying.create_draft(_api(request), study, **form.cleaned_data)
    return "The draft is on Prolific. Choose its participants there, and publish it."


def _refresh(request: HttpRequest, study: Study) -> str:
    return f"Read {counted(paying.refresh(_api(request), study), 'submission')}."


def _ask_to_approve(request: HttpRequest, study: Study) -> HttpResponse:
    paying.refresh(_api(request), study)
    if not (keys := paying.approvable(ledger := ledger_of(study))):
        raise InputError("Nobody who completed the study is awaiting review.")
    lines = [
        (line.rater, cents(ledger.terms.reward))
        for line in ledger.to_approve
        if line.submission and line.submission.key in keys
    ]
    total = cents(ledger.terms.reward) * len(keys)
    return _page(
        request, study, "confirm", action="approve", lines=lines, total=total, shown=paying.fingerprint(keys)
    )


def _approve(request: HttpRequest, study: Study) -> str:
    number = paying.approve(_api(request), study, request.POST.get("shown", ""))
    return f"Approved {counted(number, 'submission')}."


def _ask_to_pay(request: HttpRequest, study: Study) -> HttpResponse:
    batch = paying.set_up_bonuses(_api(request), study)
    lines = [(line.rater, line.cents) for line in batch.lines.select_related("rater").order_by("rater")]
    return _page(
        request,
        study,
        "confirm",
        action="pay",
        lines=lines,
        bonuses=sum(amount for _, amount in lines),
        total=batch.total,
        shown=batch.pk,
    )


def _batch(request: HttpRequest) -> int:
    return int(text) if (text := request.POST.get("shown", "")).isdecimal() and len(text) < 18 else 0


def _pay(request: HttpRequest, study: Study) -> str:
    batch = paying.pay_bonuses(_api(request), study, _batch(request))
    return f"Paid {terms_of(study).money(batch.total)} in bonuses and fees."


def _by_hand(request: HttpRequest, study: Study) -> str:
    batch = paying.record_paid_by_hand(study, request.POST.get("shown", ""))
    return f"Recorded {terms_of(study).money(batch.total)} in bonuses as paid."


def _settle(request: HttpRequest, study: Study) -> str:
    paying.settle(study, _batch(request), paid := request.POST.get("paid") == "yes")
    return f"Recorded that the batch was {'paid' if paid else 'not paid'}."


# Each returns what it did, or a page that asks for confirmation.
ACTIONS: dict[str, Callable[[HttpRequest, Study], str | HttpResponse]] = {
    "reconcile": _reconcile,
    "draft": _draft,
    "refresh": _refresh,
    "ask-to-approve": _ask_to_approve,
    "approve": _approve,
    "ask-to-pay": _ask_to_pay,
    "pay": _pay,
    "by-hand": _by_hand,
    "settle": _settle,
}


@require_POST
@sensitive_post_parameters("token")
def act(request: HttpRequest, pk: int, action: str) -> HttpResponse:
    study, actor = _crowd_study(request, pk), signed_in(request).username
    if action not in ACTIONS:
        raise Http404
    try:
        if isinstance(outcome := ACTIONS[action](request, study), HttpResponse):
            return outcome
        audit.record(actor, "pay", study, outcome)
        messages.success(request, outcome)
    except InputError as error:
        if action == "pay":
            audit.record(actor, "pay", study, f"A payment of bonuses did not end as planned. {error}")
        messages.error(request, str(error))
    return redirect("pay", pk)
