"""What each crowd rater is owed, by what happened here and by what Prolific last said."""

from dataclasses import dataclass
from statistics import median
from typing import Any, Literal

from django.db.models import F, Sum
from django.utils import timezone

from annotation.models import Bonus, BonusBatch, Rater, Study, Submission
from annotation.models.crowd import APPROVED, AWAITING, LAPSED, REJECTED, SCREENED_OUT
from annotation.pay.terms import LEAST_HOURLY, Terms, cents, terms_of
from annotation.raters.leaving import exit_for, finish
from annotation.studies.progress import raters_with_progress

Outcome = Rater.Outcome
Advice = Literal["approve", "review", "wait", "settled", "bonus", "nothing"]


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

    def as_plain_data(self) -> dict[str, Any]:
        raters = [
            {"rater": one.rater.name, "platform_id": one.rater.platform_id, "advice": one.advice}
            | {"why": one.why, "bonus": one.owed}
            for one in self.lines
        ]
        mismatches = [{"platform_id": person, "problem": problem} for person, problem in self.mismatches]
        return self.summary() | {"raters": raters, "mismatches": mismatches}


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
        lines.append(_line(rater, submission, terms, study, paid.get(rater.pk, 0)))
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
    completed, done = rater.outcome == Outcome.COMPLETED, f"after {rater.answered} of {rater.tasks} tasks"
    if status in (APPROVED, SCREENED_OUT, REJECTED):
        return "settled", f"{status.capitalize()} on Prolific.", bonus * (completed and status == APPROVED)
    if completed:
        how = "Completed" if rater.done == rater.tasks else f"Was at work when the study closed, {done}"
        how += f", skipping {rater.skipped} of {rater.tasks} tasks" * bool(rater.skipped)
        if rater.skipped == rater.tasks:
            return "review", f"{how}.", 0
        if status in LAPSED:
            return (
                "bonus",
                f"{how}, but {status.lower()} on Prolific: the reward goes as a bonus.",
                reward + bonus,
            )
        return "approve", f"{how}.", bonus
    if rater.outcome == Outcome.FAILED_CHECK:
        return "review", "Failed the attention checks. Decide on Prolific.", 0
    if rater.outcome == Outcome.SCREENED_OUT:
        due = cents(terms.screened_out)
        return "bonus" if due else "nothing", "Failed the quiz, which is no ground for rejection.", due
    how = rater.get_outcome_display().capitalize() or ("Was excluded" if rater.exclusion else "Stopped")
    if status == AWAITING and not rater.outcome:
        return "review", f"{how} {done}, but submitted on Prolific.", 0
    if not (rater.outcome or rater.exclusion or status in LAPSED or study.state == Study.State.CLOSED):
        at_work = rater.lease_until and rater.lease_until > timezone.now()
        return "wait", "Still at work." if at_work else f"{how} {done}, and can still come back.", 0
    if not rater.answered:
        return "nothing", f"{how}, with no task done.", 0
    return "bonus", f"{how} {done}: that share of the reward.", reward * rater.answered // rater.tasks


def _line(rater: Rater, submission: Submission | None, terms: Terms, study: Study, sent: int) -> Line:
    advice, why, due = _judge(rater, submission.status if submission else "", terms, study)
    if sent:
        why += f" {terms.money(sent)} has been sent as a bonus."
    if advice == "approve" and sent > due:  # a share of the reward, before they came back
        advice = "review"
    elif advice == "bonus" and sent >= due > 0:
        advice = "settled"
    return Line(rater, submission, advice, why, max(0, due - sent), _seconds(rater, submission))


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
