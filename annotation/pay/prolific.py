"""Prolific's API. No request is ever repeated: its pay call pays again when it is."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import urljoin

from django.conf import settings

from annotation.errors import InputError
from annotation.models import Submission
from annotation.pay.submissions import as_submission

TIMEOUT = 30
MAX_PAGES = 500


class UnansweredError(InputError):
    """The request may have been carried out, or not."""


class Prolific:
    def __init__(self, token: str) -> None:
        if not (token := token.strip()) or not (token.isascii() and token.isprintable()):
            raise InputError("Give an API token, from the settings of your Prolific account.")
        self.token = token

    def _call(self, path: str, body: dict[str, Any] | None = None) -> Any:
        import requests  # slow to import

        if not (url := urljoin(settings.PROLIFIC_API, path)).startswith(settings.PROLIFIC_API):
            raise InputError("Prolific's reply points to another address, which is not sent the token.")
        options: dict[str, Any] = {"json": body, "timeout": TIMEOUT, "allow_redirects": False}
        try:
            reply = requests.request(
                "GET" if body is None else "POST",
                url,
                headers={"Authorization": f"Token {self.token}"},
                **options,
            )
        except requests.RequestException as error:
            raise UnansweredError(f"Prolific did not answer ({type(error).__name__}).") from None
        if reply.status_code == 401:
            raise InputError("Prolific refused the token.")
        if 400 <= reply.status_code < 500 and reply.status_code != 408:
            said = reply.text.replace(self.token, "[hidden]")[:400]
            raise InputError(f"Prolific refused the request ({reply.status_code}): {said}")
        if not 200 <= reply.status_code < 300:
            raise UnansweredError(f"Prolific answered with status {reply.status_code}.")
        return reply

    def _read(self, path: str, body: dict[str, Any] | None, *keys: str) -> dict[str, Any]:
        try:
            found = dict(self._call(path, body).json())
            return found | {key: found[key] for key in keys}
        except ValueError, TypeError, KeyError:
            raise InputError("Prolific's reply was not in the form that its documentation gives.") from None

    def create_study(self, draft: dict[str, Any]) -> str:
        """It stays unpublished, and costs nothing, until it is published on Prolific."""
        return str(self._read("studies/", draft, "id")["id"])

    def submissions(self, study: str) -> list[Submission]:
        found, path = [], f"studies/{study}/submissions/"
        for _ in range(MAX_PAGES):
            page = self._read(path, None, "results")
            fields = ("participant_id", "id", "status", "study_code", "time_taken")
            found += [
                as_submission(*(str(one.get(name) or "") for name in fields)) for one in page["results"]
            ]
            if not (path := ((page.get("_links") or {}).get("next") or {}).get("href") or ""):
                return found
        raise InputError(f"Prolific lists more than {MAX_PAGES} pages of submissions.")

    def approve(self, submissions: Sequence[str]) -> None:
        self._call("submissions/bulk-approve/", {"submission_ids": list(submissions)})

    def set_up_bonuses(self, study: str, lines: str) -> tuple[str, int]:
        """The batch's id, and its cost in cents with fees. Nothing is paid yet."""
        body = {"study_id": study, "csv_bonuses": lines.strip()}
        found = self._read("submissions/bonus-payments/", body, "id", "total_amount")
        return str(found["id"]), round(float(found["total_amount"]))

    def pay_bonuses(self, batch: str) -> None:
        self._call(f"bulk-bonus-payments/{batch}/pay/", {})
