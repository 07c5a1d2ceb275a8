"""A study's design and course as they really were, in sentences for its report."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import orjson
from django.db.models import Max

from annotation.bulk import as_json
from annotation.errors import InputError, counted, quoted, validated
from annotation.models import Item, Response, Study
from annotation.names import MAX_NAME
from annotation.protocols import get_protocol
from annotation.studies.amending import AMENDED, frozen_plan
from annotation.studies.caching import cached
from annotation.studies.progress import Progress, closed_early, progress_of
from annotation.studies.spec import MOST_SUPPORTIVE, StudySpec
from evaluation.figures import confidence, p_value
from evaluation.planning.designs import priced
from evaluation.planning.question import Question, about_study
from evaluation.prelaunch.findings import findings
from evaluation.report.causes import TOO_NARROW, rounds_in_words
from evaluation.report.prose import joined, sentences
from evaluation.stats.sequential import THRESHOLDS
from evaluation.tables import estimated


@dataclass(frozen=True)
class Facts:
    study: Study
    spec: StudySpec
    analysis: dict[str, Any]

    @cached_property
    def items(self) -> list[int]:
        return list(dict.fromkeys(self.study.units.order_by("number").values_list("item", flat=True)))

    @cached_property
    def progress(self) -> Progress:
        return progress_of([self.study])[self.study]

    def _of_texts(self, name: str, make: Callable[[], list[str]]) -> list[str]:
        """No answer changes it, so it is kept until texts are added."""
        newest = [model.objects.aggregate(Max("pk")) for model in (Item, Response)]
        return cached(as_json([name, self.study.crowd_token, self.study.settings, newest]), make)

    def systems(self) -> list[str]:
        return self._of_texts("systems", lambda: list(self._systems()))

    def _systems(self) -> Iterator[str]:
        for name in self.spec.systems:
            system = self.study.dataset.systems.get(name=name)
            own = Response.objects.filter(system=system, number=0, item__in=self.study.units.values("item"))
            digest = hashlib.sha256(orjson.dumps(sorted(own.values_list("item__key", "text")))).hexdigest()
            made = system.provenance
            how = f"generated with {made['method']}" if "method" in made else "imported"
            if models := list(made.get("models", [])) or [made[name] for name in ["model"] if made.get(name)]:
                how += f" from {joined(models)}"
            if "copy_of" in made:
                how = f"a copy of {made['copy_of']}, {joined(made['changes'])}"
            yield sentences(
                f"{name}: {'; '.join([how, *made.get('caveats', [])])}.",
                (cut := own.filter(details__cut_off=True).count())
                and f"Responses that ended at the token limit: {cut:,} of {own.count():,}.",
                f"SHA-256 of its outputs: {digest[:16]}.",
            )

    def rewriting(self) -> str:
        systems = self.study.dataset.systems.filter(name__in=self.spec.systems).order_by("pk")
        made = dict.fromkeys(how for one in systems for how in one.provenance.get("changes", []))
        return f"Systems marked as fixed were shown {joined(made)}." * bool(made)

    def task(self) -> str:
        spec, criteria = self.spec, joined(criterion.name for criterion in self.spec.criteria)
        if spec.protocol == "cause":
            return "Annotators marked the sentences of each post that prompted a given reply."
        blind = "Systems were hidden, and the order of responses was counterbalanced with a Williams square."
        if spec.protocol == "ab":
            pairs = f"{spec.baseline} against each other system" if spec.baseline else "every pair"
            among = f" ({pairs})" * (len(spec.systems) > 2)
            return (
                f"In an A/B test of {joined(spec.systems)}{among}, raters chose the better response, or a "
                f"tie, on {criteria}. {blind}"
            )
        scales = joined(f"{one.name} ({one.low}–{one.high})" for one in spec.criteria)
        pick = ", and picked the most supportive" * spec.most_supportive
        return f"Raters scored the responses of {joined(spec.systems)} on {scales}{pick}. {blind}"

    def sampling(self) -> str:
        spec, dataset = self.spec, self.study.dataset
        saved = dataset.samples.filter(name=spec.sample).values_list("description", flat=True).first()
        pool = spec.model_copy(update={"items": None, "sample": ""}).describe()
        drawn = f", drawn at random (seed {spec.seed})" * bool(spec.items)
        had = f"The study had {counted(len(self.items), 'item')}{drawn} from"
        source = f"the dataset {quoted(dataset.name, MAX_NAME)}"
        if not saved:
            return f"{had} {source} ({pool})."
        narrowed = f", narrowed for this study ({pool})" * (pool not in (*saved.split(", "), "all items"))
        return f"{had} a saved sample ({saved}) of {source}{narrowed}."

    def assignment(self) -> str:
        spec, progress = self.spec, self.progress
        if spec.rounds:
            design = rounds_in_words(self.study)
        else:
            double = f", and a random {spec.double_rated:.0%} by two" * bool(spec.double_rated)
            design = f"Each item was to be judged by {counted(spec.raters_per_item, 'rater')}{double}."
        judged = counted(self.analysis["items"], "item")
        return (
            f"{design} The analysis has {progress.answers:,} of {progress.seats:,} planned answers, on "
            f"{judged}."
        )

    def power(self) -> str:
        if not (plan := self.spec.plan) or not self.spec.systems:
            return ""
        try:
            question = validated(Question, about_study(self.spec, len(self.items)))
        except InputError:  # assumptions that no study could meet
            return ""
        assert question.current
        return (
            f"The design had {priced(question, question.current).power:.0%} power for a difference of "
            f"{plan.difference:g}, assuming variances of {plan.item:g} by item, {plan.rater:g} by rater and "
            f"{plan.noise:g} of noise."
        )

    def testing(self) -> str:
        if not self.spec.systems:
            return ""
        family = "All comparisons form a Holm family"
        if self.spec.primary:
            primary = frozen_plan(self.spec)["Primary comparison"]
            fixed = "as the imported file marks it" if self.study.imported else "fixed before any answer"
            family = f"The primary comparison, {fixed}, was {primary}; the others form a Holm family"
        picks = ", and the picks another" * bool(self.analysis["most_supportive"])
        return (
            "Differences were tested two-sided at 5% with a t-test that treats both items and raters as "
            f"random samples (moment estimates, Satterthwaite's degrees of freedom). {family}{picks}. Their "
            f"intervals are {confidence(self.analysis['confidence'])} ones, not corrected for the family."
        )

    def stopping(self) -> str:
        if self.spec.stopping != "looks":
            return "The size was fixed in advance."
        ending = "It crossed no early boundary."
        if look := self.study.looks.filter(number=self.study.stopped_at or 0).first():
            ending = (
                f"It stopped at look {look.number}, after {look.answers:,} answers (p {p_value(look.p)}); "
                "raters then at work finished. Estimates from a study that stops early tend to run high."
            )
        return (
            "Five equally spaced looks were planned, stopping at p < "
            f"{joined(f'{p:.4f}' for p in THRESHOLDS)}; adjusted p-values are scaled so that "
            f"0.05 is the line. {ending}"
        )

    def agreement(self) -> str:
        alphas = [
            f"{estimated(one['alpha'], one['ci'])} for {self.spec.names[one['criterion']]} ({one['level']})"
            for one in self.analysis["agreement"]
            if one["alpha"] is not None
        ]
        few = any(one["ci"] and one["few_items"] for one in self.analysis["agreement"])
        return sentences(
            f"Krippendorff's α was {joined(alphas)}." if alphas else "Agreement is undefined on these data.",
            few and TOO_NARROW,
        )

    def wording(self) -> Iterator[str]:
        spec = self.spec
        yield f"Above each task: {get_protocol(spec.protocol).instruction}"
        revised = self.study.guidelines.order_by("version").last()
        yield f"Guidelines: {revised.text if revised else spec.guidelines}"
        for one in spec.criteria:
            scored = one.scale_in_words() if spec.protocol == "rating" else ["Choices: first, second or tie."]
            yield sentences(f"{one.name}: {one.definition}", *scored)
        if MOST_SUPPORTIVE in get_protocol(spec.protocol).questions(spec):
            yield "Most Supportive: one of the responses."

    def open_findings(self) -> list[str]:
        def check() -> list[str]:
            found = findings(self.study.dataset, self.spec, self.items)
            return [one.text for one in found if one.kind != "missing"]

        return self._of_texts("findings", check)

    @cached_property
    def deviations(self) -> list[str]:
        raters = list(self.study.raters.all())
        study = self.study
        found = [
            f"{one.created:%Y-%m-%d}: {one.detail}"
            for one in study.events.filter(action=AMENDED).order_by("pk")
        ]
        if then := closed_early(study):
            found.append(
                f"The study was closed by hand {then}. If "
                "its running estimates played a part in that, false positives are likelier than 5%."
            )
        counts = {
            "Raters excluded outside the exclusion rules": sum(
                bool(r.exclusion and not r.exclusion_rule) for r in raters
            ),
            "Exclusions undone": study.events.filter(action="reinstated").count(),
            "Raters added after the launch": study.events.filter(action="added").count(),
            "Raters whose answers were deleted": sum(rater.answers_deleted for rater in raters),
            "Changes to the consent form": max(0, study.consent_forms.count() - 1),
            "Changes to the guidelines": study.guideline_version - 1,
        }
        return found + [f"{what}: {count:,}." for what, count in counts.items() if count]
