"""An owner's steps in paying a crowd. Each is logged, and returns what to tell them."""

import os
from dataclasses import dataclass
from pathlib import Path

from annotation import audit
from annotation.errors import InputError, counted
from annotation.models import BonusBatch, Study
from annotation.offload import offload
from annotation.pay import paying
from annotation.pay.ledger import ledger_of
from annotation.pay.prolific import Prolific
from annotation.pay.submissions import read_export, store_submissions
from annotation.pay.terms import terms_of


def site_token(is_administrator: bool) -> str:
    """Anyone can own a project, so only an administrator may spend from the site's own account."""
    return os.environ.get("PROLIFIC_API_TOKEN", "") * is_administrator


@dataclass(frozen=True)
class Payer:
    study: Study
    actor: str
    token: str = ""  # Prolific's

    @property
    def api(self) -> Prolific:
        return Prolific(self.token)

    def _logged(self, outcome: str) -> str:
        audit.record(self.actor, "pay", self.study, outcome)
        return outcome

    def people(self, kind: str) -> str:
        """The approval or the bonus list, as Prolific takes it."""
        ledger = ledger_of(self.study)
        audit.record(self.actor, "exported", self.study, f"the {kind} list, with platform ids")
        return ledger.bonus_list() if kind == "bonus" else ledger.approval_list()

    def reconcile(self, name: str, path: Path) -> str:
        number = store_submissions(self.study, offload(read_export, name, path))
        return self._logged(f"Read {counted(number, 'submission')}.")

    def draft(self, title: str, description: str, minutes: int) -> str:
        paying.create_draft(self.api, self.study, title, description, minutes)
        return self._logged("The draft is on Prolific. Choose its participants there, and publish it.")

    def refresh(self) -> str:
        return self._logged(f"Read {counted(paying.refresh(self.api, self.study), 'submission')}.")

    def approve(self, shown: str) -> str:
        return self._logged(f"Approved {counted(paying.approve(self.api, self.study, shown), 'submission')}.")

    def pay(self, batch: int) -> str:
        try:
            paid = paying.pay_bonuses(self.api, self.study, batch)
        except InputError as error:
            self._logged(f"A payment of bonuses did not end as planned. {error}")
            raise
        return self._logged(f"Paid {self._total(paid)} in bonuses and fees.")

    def by_hand(self, shown: str) -> str:
        batch = paying.record_paid_by_hand(self.study, shown)
        return self._logged(f"Recorded {self._total(batch)} in bonuses as paid.")

    def settle(self, batch: int, paid: bool) -> str:
        paying.settle(self.study, batch, paid)
        return self._logged(f"Recorded that the batch was {'paid' if paid else 'not paid'}.")

    def _total(self, batch: BonusBatch) -> str:
        return terms_of(self.study).money(batch.total)
