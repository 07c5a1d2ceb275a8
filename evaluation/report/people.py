"""Who rated a study and on what terms, in sentences for its report."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from statistics import median

from django.db.models import Count

from annotation.errors import counted, quoted
from annotation.models import Assignment, Judgment, Rater, Study
from annotation.pay.ledger import ledger_of
from annotation.pay.terms import cents, terms_of
from annotation.studies.progress import COUNTED
from annotation.studies.spec import StudySpec
from evaluation.report.prose import joined, sentences

PLATFORMS = {"prolific": "on Prolific", "other": "on a crowd platform", "anonymous": "through an open link"}


@dataclass(frozen=True)
class People:
    study: Study
    spec: StudySpec

    @cached_property
    def raters(self) -> list[Rater]:
        return list(self.study.raters.order_by("pk"))

    @cached_property
    def answers(self) -> dict[int, int]:
        """Those that count, by rater."""
        counted_ones = Assignment.objects.filter(COUNTED, rater__study=self.study)
        return dict(counted_ones.values_list("rater").annotate(Count("pk")))

    def recruitment(self) -> str:
        working = [rater for rater in self.raters if rater.pk in self.answers]
        crowd = sum(bool(rater.platform_id) for rater in working)
        kinds = [counted(len(working) - crowd, "invited rater")] * (len(working) > crowd or not crowd)
        if crowd and self.spec.crowd:
            kinds.append(f"{counted(crowd, 'rater')} recruited {PLATFORMS[self.spec.crowd.platform]}")
        simulated = sum(rater.simulated for rater in working)
        read = self.study.events.filter(action="read the workbook of", rater__in=self.answers)
        offline = read.values("rater").distinct().count()
        return sentences(
            f"The answers come from {joined(kinds)}.",
            offline and f"{offline:,} of them answered offline, in a workbook.",
            simulated and f"{simulated:,} of them {'is' if simulated == 1 else 'are'} simulated, not human.",
        )

    def workload(self) -> str:
        loads = list(self.answers.values())
        first = Judgment.objects.filter(
            assignment__unit__study=self.study, assignment__seat__isnull=False, revision=1
        )
        times = [time for time in first.values_list("seconds", flat=True) if time is not None]
        return sentences(
            loads and f"Answers per rater: median {median(loads):g}, range {min(loads):,}–{max(loads):,}.",
            times and f"The median answer took {median(times):.0f} s.",
        )

    def preparation(self) -> str:
        spec, checks = self.spec, self.spec.checks
        steps = ["written guidelines"]
        steps += [
            f"{counted(n, 'practice item')} with feedback" for n in [len(spec.known_items("practice"))] if n
        ]
        steps += [
            f"a quiz of {counted(n, 'item')} ({spec.steps.quiz_pass:.0%} to pass, in two tries)"
            for n in [len(spec.known_items("quiz"))]
            if n
        ]
        rates = {
            "attention checks": checks.attention,
            "known-answer checks": checks.gold,
            "repeats": checks.repeats,
        }
        mixed = [f"{100 * rate:g} {name}" for name, rate in rates.items() if rate]
        return sentences(
            f"Raters had {joined(steps)}.",
            mixed and f"Each 100 tasks came with {joined(mixed)}, which are not in the results.",
        )

    def consent(self) -> str:
        if not (versions := self.study.consent_forms.count()):
            return ""
        agreed = sum(rater.consented is not None for rater in self.raters)
        warned = ", with a content warning" * bool(self.spec.steps.content_warning.strip())
        return (
            f"{counted(agreed, 'rater')} agreed to a consent form ({counted(versions, 'version')}{warned})."
        )

    def pay(self) -> str:
        if not self.spec.crowd or not (terms := terms_of(self.study)).reward:
            return ""
        hourly = ledger_of(self.study).summary()["hourly"]
        bonus = f" and a bonus of {terms.money(cents(terms.bonus))}" * bool(terms.bonus)
        rate = f"; at the median time, the reward is {terms.money(hourly)} an hour" if hourly else ""
        return f"Crowd raters were offered {terms.money(cents(terms.reward))}{bonus}{rate}."

    def exclusions(self) -> str:
        rules = Counter(rater.exclusion_rule for rater in self.raters if rater.exclusion)
        if not rules:
            return "No rater was excluded."
        counts = joined(
            f"{n:,} under the rule {quoted(rule, 200)}" if rule else f"{n:,} under no rule"
            for rule, n in rules.items()
        )
        return (
            f"Of the raters, {rules.total():,} {'was' if rules.total() == 1 else 'were'} excluded: {counts}."
        )

    def missing(self) -> str:
        ended = Counter(
            Rater.Outcome(r.outcome).label for r in self.raters if r.outcome not in ("", "completed")
        )
        ended["did not finish"] = sum(
            bool(r.platform_id and not r.outcome and not r.exclusion) for r in self.raters
        )
        skips = (
            Assignment.objects.filter(rater__study=self.study, unit__isnull=False).exclude(skip="").count()
        )
        return sentences(
            +ended
            and f"Raters who did not complete it: {joined(f'{how} ({n:,})' for how, n in (+ended).items())}.",
            f"{counted(skips, 'task')} skipped." if skips else "No task was skipped.",
            "Nothing was imputed.",
        )
