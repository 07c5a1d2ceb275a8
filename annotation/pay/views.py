"""The Pay tab. It shows platform ids and spends money, so it is the owner's alone."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import content_disposition_header
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from annotation.access import OWNERS, signed_in, study_for
from annotation.errors import InputError
from annotation.forms import LongText, errors_into
from annotation.forms.files import on_disk
from annotation.forms.settings import form_fields
from annotation.links import links_are_local
from annotation.models import Study
from annotation.pay import paying
from annotation.pay.actions import Payer, site_token
from annotation.pay.ledger import ledger_of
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
    return site_token(signed_in(request).is_superuser)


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
    kind = "bonus" if "bonus" in request.GET else "approval"
    name = content_disposition_header(True, f"{study.name.replace('/', '-')}-{kind}.txt") or ""
    text = Payer(study, signed_in(request).username).people(kind)
    return HttpResponse(text, "text/plain; charset=utf-8", headers={"Content-Disposition": name})


def _reconcile(request: HttpRequest, payer: Payer) -> str:
    if "file" not in request.FILES:
        raise InputError("Choose Prolific's demographic export.")
    with on_disk([request.FILES["file"]]) as files:
        return payer.reconcile(*files[0])


def _draft(request: HttpRequest, payer: Payer) -> str:
    if not (form := DraftForm(request.POST)).is_valid():
        raise InputError("A draft needs a title, a description and an estimate in minutes.")
    return payer.draft(**form.cleaned_data)


def _ask_to_approve(request: HttpRequest, payer: Payer) -> HttpResponse:
    paying.refresh(payer.api, study := payer.study)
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


def _ask_to_pay(request: HttpRequest, payer: Payer) -> HttpResponse:
    batch = paying.set_up_bonuses(payer.api, study := payer.study)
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


# Each returns what it did, or a page that asks for confirmation.
ACTIONS: dict[str, Callable[[HttpRequest, Payer], str | HttpResponse]] = {
    "reconcile": _reconcile,
    "draft": _draft,
    "refresh": lambda request, payer: payer.refresh(),
    "ask-to-approve": _ask_to_approve,
    "approve": lambda request, payer: payer.approve(request.POST.get("shown", "")),
    "ask-to-pay": _ask_to_pay,
    "pay": lambda request, payer: payer.pay(_batch(request)),
    "by-hand": lambda request, payer: payer.by_hand(request.POST.get("shown", "")),
    "settle": lambda request, payer: payer.settle(_batch(request), request.POST.get("paid") == "yes"),
}


@require_POST
@sensitive_post_parameters("token")
def act(request: HttpRequest, pk: int, action: str) -> HttpResponse:
    token = request.POST.get("token") or _site_token(request)
    payer = Payer(_crowd_study(request, pk), signed_in(request).username, token)
    if action not in ACTIONS:
        raise Http404
    try:
        if isinstance(outcome := ACTIONS[action](request, payer), HttpResponse):
            return outcome
        messages.success(request, outcome)
    except InputError as error:
        messages.error(request, str(error))
    return redirect("pay", pk)
