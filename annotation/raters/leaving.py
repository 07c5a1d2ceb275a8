"""How a rater's part ends, and the code that they have then earned."""

from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import quote

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from annotation.errors import InputError, quoted
from annotation.models import Judgment, Rater, Study
from annotation.models.crowd import LAPSED
from annotation.raters.checks import ATTENTION, judge_checks
from annotation.raters.seats import release
from annotation.studies.crowd_spec import CODES, Crowd
from annotation.studies.locking import lock_study
from annotation.studies.spec import StudySpec

Outcome, Step = Rater.Outcome, Rater.Step
PROLIFIC_RETURN = "https://app.prolific.com/submissions/complete?cc={code}"
MAX_SURVEY_ANSWER = 5000


@dataclass(frozen=True)
class Exit:
    code: str = ""
    url: str = ""


def exit_for(crowd: Crowd | None, rater: Rater) -> Exit:
    """Nothing before the rater has an outcome, or while the survey waits."""
    if crowd is None or not rater.platform_id or not rater.outcome or rater.step == Step.SURVEY:
        return Exit()
    way = Outcome.NO_CONSENT if rater.outcome == Outcome.WITHDRAWN else rater.outcome
    if way == Outcome.FAILED_CHECK and not (crowd.failed_check_code or crowd.failed_check_url):
        way = Outcome.COMPLETED  # they did the work, and the researcher decides
    code = getattr(crowd, CODES[way]).strip()
    url = getattr(crowd, f"{way}_url") or PROLIFIC_RETURN * (crowd.platform == "prolific" and bool(code))
    return Exit(code, url.replace("{code}", quote(code, "")).replace("{id}", quote(rater.platform_id, "")))


def finish(rater: int, spec: StudySpec) -> Rater:
    """For a rater with no open task. The outcome is decided once. Failing a check excludes nobody."""
    unfinished = Rater.objects.filter(pk=rater, outcome="", step="")
    if unfinished.exists():
        failed = (
            judge_checks(spec, unfinished)[rater].get(ATTENTION, []).count(0) > spec.checks.allowed_failures
        )
        unfinished.update(
            outcome=Outcome.FAILED_CHECK if failed else Outcome.COMPLETED,
            step=Step.SURVEY if spec.steps.survey else "",
            finished=F("last_seen"),
            lease_until=None,
        )
    return Rater.objects.get(pk=rater)


def answer_survey(rater: int, spec: StudySpec, given: Mapping[str, str]) -> None:
    """Any question may be left empty."""
    answers = {}
    for number, question in enumerate(spec.steps.survey):
        answer = given.get(f"question-{number}", "").replace("\0", "").replace("\r\n", "\n").strip()
        if len(answer) > MAX_SURVEY_ANSWER or (
            answer and question.choices and answer not in question.choices
        ):
            raise InputError(f"That is not a possible answer to {quoted(question.text)}.")
        answers[question.text] = answer
    Rater.objects.filter(pk=rater, step=Step.SURVEY).update(step="", survey=answers)


def leave(rater: Rater, outcome: str) -> None:
    """Call it in a transaction that holds the rater's row. Their open seats return at once."""
    rater.step, rater.outcome, rater.finished = (
        Step.LEFT,
        rater.outcome or outcome,
        rater.finished or timezone.now(),
    )
    rater.lease_until, rater.changes = None, rater.changes + 1
    rater.save(update_fields=["step", "outcome", "finished", "lease_until", "changes"])
    lock_study(rater.study_id)
    release(rater.assignments.filter(revision=0))


@transaction.atomic
def withdraw(rater: int, delete: bool) -> None:
    """An outcome that was earned before stays, and so does its pay."""
    leave(found := Rater.objects.select_for_update(no_key=True).get(pk=rater), Outcome.WITHDRAWN)
    if delete:
        delete_answers(found)


def delete_answers(rater: Rater) -> None:
    """Of a rater who has left. Only how many tasks they did stays, since their pay depends on it."""
    release(rater.assignments.all())
    Judgment.objects.filter(assignment__rater=rater).delete()
    rater.exercises.all().delete()
    rater.assignments.update(draft="", comment="")
    Rater.objects.filter(pk=rater.pk).update(survey={}, answers_deleted=True, changes=F("changes") + 1)


def release_at_close(study: Study) -> None:
    """Whoever is at work when the study closes has completed it: running out of tasks is not their doing."""
    at_work = study.raters.filter(outcome="", exclusion="", lease_until__gt=timezone.now()).exclude(
        step=Step.CONSENT
    )
    at_work = at_work.exclude(
        platform_id__in=study.submissions.filter(status__in=LAPSED).values("participant")
    )
    at_work.update(outcome=Outcome.COMPLETED, step=Step.LEFT, finished=timezone.now(), lease_until=None)
    study.raters.filter(step=Step.SURVEY).update(step="")
