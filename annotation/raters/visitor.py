"""The rater behind a request, and the reasons a request can be refused."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from django.db import connection

from annotation.protocols import get_protocol
from annotation.protocols.base import Protocol
from annotation.raters import queries
from annotation.studies.spec import StudySpec

REFUSALS = {
    "bad_link": (
        401,
        "This link is incomplete, or was revoked. Open the study again from where you found it.",
    ),
    "excluded": (403, "This link is no longer active. Please contact the researcher."),
    "not_found": (404, "This task is not in your list. Its round may have closed, or it was reassigned."),
    "conflict": (409, "This task already has another answer. To replace it, send its current revision."),
    "resegmented": (409, "Someone else has just corrected these sentences. Close this and look again."),
    "closed": (410, "This study has closed. Thank you for your time."),
    "round_closed": (422, "This task's round has closed, so it can no longer change."),
    "skipped": (422, "You skipped this task, so it cannot be answered."),
    "step": (428, "Open your link in a browser first: it has a step for you, or your part has ended."),
    "draft": (423, "This study has not started yet."),
    "paused": (423, "The researcher has paused this study."),
}


class RefusedError(Exception):
    def __init__(self, code: str, **more: Any) -> None:
        self.status, detail = REFUSALS[code]
        self.body = {"code": code, "detail": detail, **more}
        super().__init__(detail)


@dataclass(frozen=True, slots=True)
class Visitor:
    rater: int
    tasks: int
    from_crowd: bool
    study: int
    state: str
    spec: StudySpec
    protocol: Protocol
    guidelines: int  # the version in force
    kind: str  # of the dataset
    step: str
    outcome: str

    def require_tasks(self) -> None:
        """No item is shown, and no answer taken, before the steps are done or after leaving."""
        if self.step not in ("", "survey"):
            raise RefusedError("step", step=self.step)

    def require_open_study(self) -> None:
        if self.state != "open":
            raise RefusedError(self.state)


def identify(token: str) -> Visitor:
    with connection.cursor() as cursor:
        cursor.execute(queries.IDENTIFY, [token if token.isalnum() else ""])
        row = cursor.fetchone()
    if row is None:
        raise RefusedError("bad_link")
    rater, tasks, platform_id, exclusion, step, outcome, study, state, settings, guidelines, kind = row
    if exclusion and not (platform_id and outcome):
        raise RefusedError("excluded")
    step = "left" if exclusion else step  # the code that they earned stays theirs
    spec = _parsed_spec(settings)
    return Visitor(
        rater,
        tasks,
        bool(platform_id),
        study,
        state,
        spec,
        get_protocol(spec.protocol),
        guidelines,
        kind,
        step,
        outcome,
    )


@lru_cache(maxsize=64)
def _parsed_spec(settings: str) -> StudySpec:
    return StudySpec.model_validate_json(settings)
