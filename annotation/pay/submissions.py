"""Takes in Prolific's side of a study: its demographic export, or what its API lists."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from django.db import transaction

from annotation.errors import InputError, quoted
from annotation.files.reading import read_table
from annotation.files.table import vocabulary
from annotation.models import Study, Submission
from annotation.models.crowd import APPROVED, AWAITING
from annotation.names import MAX_NAME, name_key

ALIASES = {
    "participant": ["Participant id"],
    "key": ["Submission id", "session_id"],
    "status": ["Status"],
    "code": ["Completion code", "entered_code"],
    "seconds": ["Time taken"],
}
THOUSANDS = re.compile(r"\s|,(?=\d{3}\b)|\.(?=\d{3},)")
REQUIRED = [ALIASES[role][0] for role in ("participant", "key", "status")]
SHORTEST, LONGEST = 5, 10**7  # seconds


def _seconds(cell: str) -> float | None:
    """None for what cannot be a submission's time, such as 1.239 for 1,239. The site's own then serves."""
    with suppress(ValueError):
        if SHORTEST <= (seconds := float(THOUSANDS.sub("", cell).replace(",", "."))) <= LONGEST:
            return seconds
    return None


def as_submission(participant: str, key: str, status: str, code: str = "", seconds: str = "") -> Submission:
    """Prolific spells a status with spaces, hyphens or underscores."""
    texts = {
        "participant": participant,
        "key": key,
        "status": re.sub(r"[\s_\-]+", " ", name_key(status).upper()),
        "code": code,
    }
    return Submission(
        seconds=_seconds(seconds),
        **{name: text.replace("\0", "").strip()[:MAX_NAME] for name, text in texts.items()},
    )


def read_export(name: str, path: Path) -> list[Submission]:
    table = read_table(path, vocabulary(ALIASES), name)
    roles = table.roles(ALIASES, {})
    table.require({index: ALIASES[role][0] for index, role in roles.items()}, *REQUIRED)
    found = []
    for number, row in table.rows:
        found.append(one := as_submission(**{role: str(row[index]) for index, role in roles.items()}))
        if not (one.participant and one.key and one.status):
            raise table.error(number, "Participant id, Submission id and Status cannot be empty")
    return found


@transaction.atomic
def store_submissions(study: Study, submissions: Iterable[Submission]) -> int:
    """They replace the earlier ones. Of a participant's several, one that can be paid stands."""
    in_order = sorted(submissions, key=lambda one: (one.status == APPROVED, one.status == AWAITING))
    latest = {one.participant: one for one in in_order}
    ours = set(study.raters.exclude(platform_id="").values_list("platform_id", flat=True))
    if latest and ours and ours.isdisjoint(latest):
        raise InputError(
            f"None of these participants took part in {quoted(study.name)}. Are they another study's?"
        )
    study.submissions.all().delete()
    for one in latest.values():
        one.study = study
    return len(Submission.objects.bulk_create(latest.values()))
