"""What each crowd rater is owed, by what happened here and by what Prolific last said."""

from dataclasses import dataclass
from statistics import median
from typing import Any, Literal

from django.db.models import F, Sum
from django.utils import timezone

from annotation.models import Bonus, BonusBatch, Rater, Study, Submission
from annotation.pay.terms import LEAST_HOURLY, Terms, cents, terms_of
from annotation.raters.leaving import exit_for, finish
from annotation.studies.progress import raters_with_progress

Outcome = Rater.Outcome
Advice = Literal["approve", "review", "wait", "settled", "bonus", "nothing"]

APPROVED, AWAITING, SCREENED_OUT = "APPROVED", "AWAITING REVIEW", "SCREENED OUT"
LAPSED = ("RETURNED", "TIMED OUT")  # Prolific pays these nothing


@dataclass(frozen=True)
class Line:
    rater: Rater
    submission: Submission | None
    advice: Advice
    why: str
    owed: int  # as a bonus, in cents, after those already sent
    seconds: float | None  # of a whole run


@dataclass(frozen=True)
class Ledger:
    terms: Terms
    lines: list[Line]
    mismatches: list[tuple[str, str]]  # a participant, and what does not agree

    @property
    def to_approve(self) -> list[Line]:
        return [line for line in self.lines if line.advice == "approve"]

    @property
    def bonuses(self) -> list[Line]:
        return [line for line in self.lines if line.owed]

    def approval_list(self) -> str:
        """For Prolific's bulk approval."""
        return "".join(f"{line.rater.platform_id}\n" for line in self.to_approve)

    def bonus_list(self) -> str:
        """Prolific's format: an id, and an amount in pounds or dollars."""
        return "".join(f"{line.rater.platform_id},{line.owed / 100:.2f}\n" for line in self.bonuses)

    def summary(self) -> dict[str, Any]:
        """Money is in cents. Prolific judges the hourly rate on the reward alone."""
        times = [line.seconds for line in self.lines if line.seconds]
        usual, reward = median(times) if times else None, cents(self.terms.reward)
        hourly = reward * 3600 / usual if usual and reward else None
        least = LEAST_HOURLY[self.terms.currency]
        return {
            "currency": self.terms.currency,
            "timed": len(times),
            "median_seconds": usual,
            "hourly": hourly,
            "least_hourly": least,
            "reward_needed": -int(-least * usual // 3600) if usual and hourly and hourly < least else None,
            "to_approve": len(self.to_approve),
            "to_review": sum(line.advice == "review" for line in self.lines),
            "bonuses": len(self.bonuses),
            "bonus_total": sum(line.owed for line in self.lines),
        }


def ledger_of(study: Study) -> Ledger:
    terms, crowd = terms_of(study), study.spec.crowd
    submissions = {one.participant: one for one in study.submissions.all()}
    sent = Bonus.objects.filter(batch__study=study).exclude(batch__state=BonusBatch.State.SET_UP)
    paid = dict(sent.values_list("rater").annotate(Sum("cents")))
    crowd_raters = raters_with_progress(study).exclude(platform_id="")
    for unsettled in crowd_raters.filter(outcome="", done=F("tasks")):  # type: ignore[misc]
        finish(unsettled.pk, study.spec)  # the site stopped between their last answer and their code
    lines, mismatches, known = [], [], bool(submissions)
    for rater in crowd_raters:
        submission = submissions.pop(rater.platform_id, None)
        advice, why, due = _judge(rater, submission.status if submission else "", terms, study)
        lines.append(
            Line(
                rater,
                submission,
                advice,
                why,
                max(0, due - paid.get(rater.pk, 0)),
                _seconds(rater, submission),
            )
        )
        if known and (problem := _mismatch(rater, submission, exit_for(crowd, rater).code)):
            mismatches.append((rater.platform_id, problem))
    mismatches += [
        (person, f"Is {one.status.lower()} on Prolific, but never had a seat here.")
        for person, one in submissions.items()
        if one.status in (APPROVED, AWAITING)
    ]
    return Ledger(terms, lines, mismatches)


def _judge(rater: Any, status: str, terms: Terms, study: Study) -> tuple[Advice, str, int]:
    """What to do, why, and the bonus that is due. No short bundle or exclusion lowers anyone's pay."""
    reward, bonus = cents(terms.reward), cents(terms.bonus)
    completed = rater.outcome == Outcome.COMPLETED
    if status in (APPROVED, SCREENED_OUT, "REJECTED"):
        return "settled", f"{status.capitalize()} on Prolific.", bonus * (completed and status == APPROVED)
    if completed and status in LAPSED:
        return (
            "bonus",
            f"Completed, but {status.lower()} on Prolific: the reward goes as a bonus.",
            reward + bonus,
        )
    if completed:
        return (
            "approve",
            f"Completed{f', skipping {rater.skipped} of {rater.tasks} tasks' * bool(rater.skipped)}.",
            bonus,
        )
    if rater.outcome == Outcome.FAILED_CHECK:
        return "review", "Failed the attention checks. Decide on Prolific.", 0
    at_work = rater.lease_until and rater.lease_until > timezone.now() and study.state != Study.State.CLOSED
    if not rater.outcome and at_work and not rater.exclusion and status not in LAPSED:
        return "wait", "Still at work.", 0
    if rater.outcome == Outcome.SCREENED_OUT:
        due = cents(terms.screened_out)
        return "bonus" if due else "nothing", "Failed the quiz, which is no ground for rejection.", due
    how = rater.get_outcome_display().capitalize() or ("Was excluded" if rater.exclusion else "Stopped")
    share = reward * rater.answered // rater.tasks if rater.tasks else 0
    if status == AWAITING and not rater.outcome:
        return "review", f"{how} after {rater.answered} of {rater.tasks} tasks, but submitted on Prolific.", 0
    if not rater.answered:
        return "nothing", f"{how}, with no task done.", 0
    return "bonus", f"{how} after {rater.answered} of {rater.tasks} tasks: that share of the reward.", share


def _seconds(rater: Rater, submission: Submission | None) -> float | None:
    """Prolific's own time where it is known. Someone whom the study's close sent home has no whole run."""
    if rater.outcome != Outcome.COMPLETED or rater.done < rater.tasks:  # type: ignore[attr-defined]
        return None
    own = (rater.finished - rater.arrived).total_seconds() if rater.finished and rater.arrived else None
    return (submission and submission.seconds) or own


def _mismatch(rater: Rater, submission: Submission | None, code: str) -> str:
    completed = rater.outcome == Outcome.COMPLETED
    if submission is None:
        return "Completed here, but has no submission on Prolific." * completed
    status, here = submission.status, rater.get_outcome_display() or "not finished"
    if (status in (APPROVED, AWAITING)) != completed and (status != "ACTIVE" or completed):
        expected = status == AWAITING and rater.outcome and submission.code == code
        return "" if expected else f"Is {status.lower()} on Prolific, but here: {here}."
    if completed and submission.code != code:
        return f"Completed here, but gave Prolific the code “{submission.code}”."
    return ""
