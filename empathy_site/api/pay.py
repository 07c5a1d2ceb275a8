"""Paying a crowd. It shows platform ids and spends money, so it is for owners."""

from typing import Any

from django.db.models import QuerySet
from pydantic import Field

from annotation import audit
from annotation.access import OWNERS, is_administrator
from annotation.corpus.filters import Settings
from annotation.forms.files import on_disk
from annotation.models import Study
from annotation.pay import paying
from annotation.pay.actions import Payer, site_token
from annotation.pay.ledger import ledger_of
from annotation.pay.terms import Terms, change_terms
from empathy_site.api.inputs import File, Id
from empathy_site.api.operations import DOCUMENT, Done, operation, post
from empathy_site.api.resources import Operations, Shown


class CrowdStudy(Shown):
    roles = OWNERS

    class Meta:
        model = Study
        fields = ["id"]

    @classmethod
    def rows(cls) -> QuerySet[Any]:
        return Study.objects.filter(settings__crowd__has_key="completion_code")


class Submissions(Settings):
    file: File = Field(description="Prolific's demographic export.")


class OnProlific(Settings):
    prolific_token: str = Field(
        "", description="It is not stored. An administrator's default is the site's own."
    )


class ProlificDraft(OnProlific):
    title: str = Field(min_length=1, max_length=120)
    description: str = Field(min_length=1)
    minutes: int = Field(ge=1, le=1440)


class Seen(Settings):
    fingerprint: str = Field(
        description="The ledger's, for this list. It is refused if the list has changed."
    )


class Approval(Seen, OnProlific):
    pass


class Payment(OnProlific):
    batch: Id


class Settlement(Settings):
    batch: Id
    paid: bool


class Pay(Operations):
    """The id in these addresses is a crowd study's. Money is in cents, except in the terms."""

    serializer_class = CrowdStudy

    def _payer(self, study: Study, body: OnProlific | None = None) -> Payer:
        token = (body and body.prolific_token) or site_token(is_administrator(self.request))
        return Payer(study, self.actor, token)

    @operation(DOCUMENT)
    def retrieve(self, study: Study) -> dict[str, Any]:
        """The ledger: the document of `pay --format json`, with `terms`, `batches` and `fingerprints`."""
        ledger = ledger_of(study)
        audit.record(self.actor, "exported", study, "the pay list, with platform ids")
        shown = {"approval": paying.approvable(ledger), "bonus": ledger.bonus_list()}
        return ledger.as_plain_data() | {
            "terms": ledger.terms.model_dump(mode="json"),
            "batches": list(study.bonus_batches.order_by("pk").values("id", "state", "total", "created")),
            "fingerprints": {kind: paying.fingerprint(found) for kind, found in shown.items()},
        }

    @operation(None)
    def partial_update(self, study: Study, body: Terms) -> None:
        """Change the terms that are given."""
        change_terms(study, **body.model_dump(exclude_unset=True))

    @post(Done)
    def reconcile(self, study: Study, body: Submissions) -> str:
        """Read the submissions from a file."""
        with on_disk([body.file]) as files:
            return self._payer(study).reconcile(*files[0])

    @post(Done)
    def draft(self, study: Study, body: ProlificDraft) -> str:
        """Create an unpublished study on Prolific."""
        return self._payer(study, body).draft(body.title, body.description, body.minutes)

    @post(Done)
    def refresh(self, study: Study, body: OnProlific) -> str:
        """Read the submissions from Prolific."""
        return self._payer(study, body).refresh()

    @post(Done)
    def approve(self, study: Study, body: Approval) -> str:
        """Approve those who completed the study. This spends money."""
        return self._payer(study, body).approve(body.fingerprint)

    @post(DOCUMENT)
    def set_up_bonuses(self, study: Study, body: OnProlific) -> dict[str, Any]:
        """Have Prolific price the bonuses that are owed, as a `batch` with a `total`. Nothing is paid."""
        batch = paying.set_up_bonuses(self._payer(study, body).api, study)
        return {"batch": batch.pk, "total": batch.total}

    @post(Done)
    def pay_bonuses(self, study: Study, body: Payment) -> str:
        """Pay a batch, at most once. This spends money."""
        return self._payer(study, body).pay(body.batch)

    @post(Done)
    def paid_by_hand(self, study: Study, body: Seen) -> str:
        """Record that the bonus list was paid elsewhere."""
        return self._payer(study).by_hand(body.fingerprint)

    @post(Done)
    def settle(self, study: Study, body: Settlement) -> str:
        """Say what became of a batch whose outcome was unknown."""
        return self._payer(study).settle(body.batch, body.paid)
