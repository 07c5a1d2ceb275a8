"""The study form, which reads and writes a StudySpec."""

import re
from typing import Any

from django import forms

from annotation.errors import InputError, validated
from annotation.forms import LongText
from annotation.forms.criteria import criteria_formset
from annotation.forms.frozen import (
    assumption_fields,
    frozen_settings,
    frozen_values,
    rules_field,
    stopping_field,
)
from annotation.forms.rounds import parse_quotas, rounds_formset
from annotation.forms.selection import SelectionForm
from annotation.models import Dataset
from annotation.names import MAX_NAME, REFERENCE, numbered_raters
from annotation.protocols.base import Protocol
from annotation.studies.spec import MOST_SUPPORTIVE, PAPER_ROUNDS, StudySpec


def named_raters(text: str) -> list[str]:
    return [name for name in re.split(r"[\n,;]", text) if name.strip()]


def starting_spec(dataset: Dataset, protocol: Protocol, in_rounds: bool) -> StudySpec:
    """The protocol's standard values, before the researcher has changed any."""
    taken = set(dataset.project.studies.values_list("name", flat=True))
    base = f"{dataset.name[:150]} {protocol.title}"
    name = next(name for n in range(1, len(taken) + 2) if (name := base + f" {n}" * (n > 1)) not in taken)
    return StudySpec(
        name=name,
        dataset=dataset.name,
        protocol=protocol.key,
        raters=numbered_raters(3),
        criteria=list(protocol.criteria),
        guidelines=protocol.guidelines,
        rounds=PAPER_ROUNDS if in_rounds else [],
    )


class StudyForm(SelectionForm):
    name = forms.CharField(max_length=MAX_NAME, help_text="Raters never see it.")
    raters = LongText(
        label="Named raters",
        required=False,
        help_text="One per line, or separated by commas. Each gets a private link and an equal share. "
        "Six or more can confirm much smaller differences than three.",
    )
    raters_per_item = forms.IntegerField(min_value=1, max_value=100)
    double_rated = forms.FloatField(
        label="Share double-rated",
        min_value=0,
        max_value=1,
        required=False,
        help_text="With one rater per item, 0.2 gives a fifth of the items two, to measure agreement.",
    )
    guidelines = LongText(rows=6, help_text="Raters read these first, and can reopen them with one key.")

    def __init__(self, dataset: Dataset, start: StudySpec, data: Any = None) -> None:
        super().__init__(dataset, data, start)
        self.start = start
        self.initial |= start.model_dump(exclude={"filter", "raters"}) | {"raters": "\n".join(start.raters)}
        self.initial |= {"double_rated": start.double_rated or None, **frozen_values(start)}
        self.criteria = self.rounds = None
        if start.rounds:
            self.rounds = rounds_formset(start.rounds, data)
            self._ask_for_a_team()
        else:
            self.fields["exclusion_rules"] = rules_field()
        if start.criteria:
            self.criteria = criteria_formset(start.criteria, start.protocol == "rating", data)
            self._add_comparison_fields()
            self.fields |= {"stopping": stopping_field(), **assumption_fields(start.protocol)}

    def _ask_for_a_team(self) -> None:
        del self.fields["raters_per_item"], self.fields["double_rated"]
        self.fields["raters"] = LongText(
            label="Annotators", help_text="One per line, or separated by commas."
        )
        help_text = (
            "For split rounds, in the annotators' order, such as 476:476:150. They can change at any time."
        )
        equal = forms.TextInput({"placeholder": "Equal"})
        self.fields["quotas"] = forms.CharField(required=False, help_text=help_text, widget=equal)
        quotas = self.start.quotas
        self.initial["quotas"] = ":".join(f"{quotas[name]:g}" for name in self.start.raters if quotas)

    def _add_comparison_fields(self) -> None:
        start, names = self.start, list(self.dataset.system_ids())
        names = [*start.systems, *sorted((n for n in names if n not in start.systems), key=REFERENCE.__eq__)]
        systems = [(name, "reference (human)" if name == REFERENCE else name) for name in names]
        # A criterion is chosen by its place in the form, since the same request can rename it.
        questions = [(form.prefix, form["name"].value() or "New criterion") for form in self.criteria or ()]
        self.fields["systems"] = forms.MultipleChoiceField(
            choices=systems, widget=forms.CheckboxSelectMultiple
        )
        if start.protocol == "ab":
            against = [("", "All pairs"), *((name, f"{label} against each other") for name, label in systems)]
            self.fields["baseline"] = forms.ChoiceField(
                label="Pairs to compare", choices=against, required=False
            )
        else:
            self.fields[MOST_SUPPORTIVE] = forms.BooleanField(
                label="Ask for the Most Supportive pick", required=False
            )
            questions.append((MOST_SUPPORTIVE, "Most Supportive"))
        for name, label in (("a", "System"), ("b", "against")):
            self.fields[name] = forms.ChoiceField(
                label=label, choices=[("", "None"), *systems], required=False
            )
        self.fields["criterion"] = forms.ChoiceField(label="on", choices=questions, required=False)
        if primary := start.primary:
            places = {criterion.key: f"criteria-{index}" for index, criterion in enumerate(start.criteria)}
            self.initial |= primary.model_dump() | {
                "criterion": places.get(primary.criterion, MOST_SUPPORTIVE)
            }

    def is_valid(self) -> bool:
        formsets = [formset.is_valid() for formset in (self.criteria, self.rounds) if formset is not None]
        return super().is_valid() and all(formsets)

    def spec(self) -> StudySpec:
        data = self.cleaned_data
        plain = ("name", "systems", "baseline", "raters_per_item", "guidelines", MOST_SUPPORTIVE)
        spec = self.selection().model_dump() | {name: data[name] for name in plain if name in data}
        spec |= {"dataset": self.dataset.name, "protocol": self.start.protocol, "keep": self.start.keep}
        spec["raters"] = named_raters(data["raters"])
        if self.rounds is not None:
            spec["rounds"] = [form.plan() for form in self.rounds if not form.cleaned_data["DELETE"]]
            spec["quotas"] = parse_quotas(data["quotas"], spec["raters"])
            if not spec["rounds"]:
                raise InputError("Keep at least one round.")
        spec |= {"double_rated": data.get("double_rated") or 0, **frozen_settings(data)}
        spec |= self.start.model_dump(include={"crowd", "steps", "checks", "known"})
        if self.criteria is not None:
            kept = [form for form in self.criteria if form.cleaned_data and not form.cleaned_data["DELETE"]]
            if not kept:
                raise InputError("Keep at least one criterion.")
            criteria = {form.prefix: form.criterion() for form in kept}
            spec["criteria"] = list(criteria.values())
            if data["a"] or data["b"]:
                keys = {place: c["key"] for place, c in criteria.items()} | {MOST_SUPPORTIVE: MOST_SUPPORTIVE}
                if not (data["a"] and data["b"] and data["criterion"] in keys):
                    raise InputError("The primary comparison needs two systems and a criterion that is kept.")
                spec["primary"] = {"a": data["a"], "b": data["b"], "criterion": keys[data["criterion"]]}
        return validated(StudySpec, spec)
