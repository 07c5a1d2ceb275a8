"""Changing what a launch froze. Each change is logged with its reason, for the report."""

from typing import Any

from django.db import transaction

from annotation import audit
from annotation.errors import InputError, quoted, validated
from annotation.models import Assignment, Study
from annotation.names import MAX_NAME
from annotation.studies.drafting import complete
from annotation.studies.locking import lock_team
from annotation.studies.spec import STOPPING, StudySpec

AMENDED = "amended"
RULES = "Exclusion rules"


def frozen_plan(spec: StudySpec) -> dict[str, str]:
    """In words."""
    primary = spec.primary
    return {
        "Primary comparison": f"{primary.a} against {primary.b} on {spec.names[primary.criterion]}"
        if primary
        else "none",
        "Stopping rule": STOPPING[spec.stopping].lower(),
        RULES: "; ".join(quoted(rule, MAX_NAME) for rule in spec.exclusion_rules) or "none",
    }


def has_answers(study: Study) -> bool:
    return Assignment.objects.filter(rater__study=study, revision__gt=0, unit__isnull=False).exists()


@transaction.atomic
def amend(study: Study, changes: dict[str, Any], reason: str, actor: str) -> None:
    study.require_own("plan to change")
    lock_team(study)
    study.refresh_from_db()
    if study.state == Study.State.DRAFT:
        raise InputError("A draft is not frozen yet. Edit it instead.")
    spec = complete(validated(StudySpec, study.settings | changes))
    before, after = frozen_plan(study.spec), frozen_plan(spec)
    changed = [name for name in before if before[name] != after[name]]
    if not changed:
        raise InputError("Nothing was changed.")
    if (answered := has_answers(study)) and set(changed) - {RULES}:
        raise InputError(
            "Once there are answers, the primary comparison and the stopping rule cannot change."
        )
    study.settings = spec.model_dump(mode="json")
    study.save(update_fields=["settings"])
    when = "after answers had arrived" if answered else "before any answer"
    for name in changed:
        detail = f"{name}, {when}: from {before[name]} to {after[name]}. Reason: {reason}"
        audit.record(actor, AMENDED, study, detail)
