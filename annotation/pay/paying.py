"""What the site does on Prolific. Money moves only for exactly what the owner was shown and confirmed."""

import hashlib
from math import ceil
from typing import Any

from django.db import transaction

from annotation.errors import InputError
from annotation.links import platform_link
from annotation.models import Bonus, BonusBatch, Study
from annotation.models.crowd import APPROVED, AWAITING
from annotation.pay.ledger import Ledger, ledger_of
from annotation.pay.prolific import Prolific, UnansweredError
from annotation.pay.submissions import store_submissions
from annotation.pay.terms import cents, change_terms, terms_of
from annotation.studies.crowd_spec import CODES
from annotation.studies.locking import lock_study
from annotation.studies.progress import places_needed

State = BonusBatch.State
REVIEW = {"action": "MANUALLY_REVIEW"}
# A failed quiz is a failed comprehension check, for which Prolific allows only asking for a return.
CODE_TYPES: dict[str, tuple[str, dict[str, str]]] = {
    "completed": ("COMPLETED", REVIEW),
    "failed_check": ("FAILED_ATTENTION_CHECK", REVIEW),
    "screened_out": ("SCREENED_OUT", {"action": "REQUEST_RETURN", "return_reason": "Did not pass the quiz"}),
    "no_consent": (
        "NO_CONSENT",
        {"action": "REQUEST_RETURN", "return_reason": "Did not consent, or withdrew"},
    ),
}
CHANGED = "The list has changed since you saw it. Look at it again."


def create_draft(api: Prolific, study: Study, title: str, description: str, minutes: int) -> None:
    terms, crowd = terms_of(study), study.spec.crowd
    assert crowd
    if terms.prolific_study:
        raise InputError("This study has a Prolific study already. Clear its id to create another.")
    if not terms.reward or not (places := places_needed(study)):
        raise InputError("A draft needs a reward, and a launched study with free seats.")
    codes: list[dict[str, Any]] = [
        {"code": code, "code_type": CODE_TYPES[outcome][0], "actions": [CODE_TYPES[outcome][1]]}
        for outcome, field in CODES.items()
        if (code := getattr(crowd, field).strip())
    ]
    draft = {
        "name": title,
        "internal_name": study.name,
        "description": description,
        "external_study_url": platform_link(study),
        "prolific_id_option": "url_parameters",
        "completion_codes": codes,
        "total_available_places": places,
        "estimated_completion_time": ceil(minutes),
        "reward": cents(terms.reward),
        "device_compatibility": ["desktop", "tablet", "mobile"],
    }
    change_terms(study, prolific_study=api.create_study(draft))


def _remote(study: Study) -> str:
    if not (key := terms_of(study).prolific_study):
        raise InputError("Create the draft first, or give Prolific's study id under Terms.")
    return key


def refresh(api: Prolific, study: Study) -> int:
    return store_submissions(study, api.submissions(_remote(study)))


def approvable(ledger: Ledger) -> list[str]:
    waiting = (line.submission for line in ledger.to_approve)
    return [one.key for one in waiting if one and one.status == AWAITING]


def fingerprint(*shown: object) -> str:
    """A confirmation carries that of what it showed."""
    return hashlib.sha256(repr(shown).encode()).hexdigest()


def approve(api: Prolific, study: Study, confirmed: str) -> int:
    if not (keys := approvable(ledger_of(study))) or fingerprint(keys) != confirmed:
        raise InputError(CHANGED)
    api.approve(keys)
    study.submissions.filter(key__in=keys).update(status=APPROVED)
    return len(keys)


def _store_batch(study: Study, ledger: Ledger, **fields: Any) -> BonusBatch:
    """It replaces any batch that was set up and not paid, so that no bonus is in two."""
    with transaction.atomic():
        lock_study(study.pk)
        if ledger_of(study).bonus_list() != ledger.bonus_list():
            raise InputError(CHANGED)
        study.bonus_batches.filter(state=State.SET_UP).delete()
        batch = study.bonus_batches.create(**fields)
        Bonus.objects.bulk_create(
            Bonus(batch=batch, rater=line.rater, cents=line.owed) for line in ledger.bonuses
        )
    return batch


def _owed(study: Study) -> Ledger:
    if not (ledger := ledger_of(study)).bonuses:
        raise InputError("No bonus is owed.")
    return ledger


def set_up_bonuses(api: Prolific, study: Study) -> BonusBatch:
    refresh(api, study)
    key, total = api.set_up_bonuses(_remote(study), (ledger := _owed(study)).bonus_list())
    if total < (owed := ledger.summary()["bonus_total"]):
        money = ledger.terms.money
        raise InputError(f"Prolific counts {money(total)} for bonuses of {money(owed)}. Nothing was paid.")
    return _store_batch(study, ledger, key=key, total=total, state=State.SET_UP)


def record_paid_by_hand(study: Study, confirmed: str) -> BonusBatch:
    if fingerprint((ledger := _owed(study)).bonus_list()) != confirmed:
        raise InputError(CHANGED)
    return _store_batch(study, ledger, total=ledger.summary()["bonus_total"], state=State.PAID)


def pay_bonuses(api: Prolific, study: Study, pk: int) -> BonusBatch:
    """The batch is marked as sent before the call. Only a plain refusal lets it be sent again."""
    own = study.bonus_batches.filter(pk=pk)
    with transaction.atomic():
        lock_study(study.pk)
        if (batch := own.filter(state=State.SET_UP).first()) is None:
            raise InputError("This batch was sent already, or replaced. It is not sent again.")
        owed = {line.rater.pk: line.owed for line in ledger_of(study).bonuses}
        if any(line.cents > owed.get(line.rater_id, 0) for line in batch.lines.all()):
            raise InputError(CHANGED)
        own.update(state=State.SENT)
    try:
        api.pay_bonuses(batch.key)
    except UnansweredError as error:
        raise InputError(
            f"{error} The bonuses may have been paid. Look on Prolific, then say so here."
        ) from None
    except InputError:
        own.update(state=State.SET_UP)
        raise
    own.update(state=State.PAID)
    return batch


def settle(study: Study, pk: int, paid: bool) -> None:
    """For a batch whose outcome was unknown. If it was not paid, its bonuses are owed again."""
    unknown = study.bonus_batches.filter(pk=pk, state=State.SENT)
    if not (unknown.update(state=State.PAID) if paid else unknown.delete()[0]):
        raise InputError("That batch is settled already.")
