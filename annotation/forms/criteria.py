"""Editing a study's criteria: their names, definitions, scales and examples."""

import re
from collections.abc import Sequence
from typing import Any

from django import forms
from django.utils.text import slugify

from annotation.errors import quoted
from annotation.forms import LongText
from annotation.studies.spec import MAX_POINTS, Criterion

SCORED_LINE = re.compile(r"\s*(-?\d{1,3})\s*[:=.)]\s*(.*\S)\s*")


class ScoredLines(LongText):
    """Lines such as `3: Somewhat`."""

    def clean(self, value: Any) -> list[tuple[int, str]]:
        lines = []
        for line in super().clean(value).split("\n"):
            if found := SCORED_LINE.fullmatch(line):
                lines.append((int(found[1]), found[2]))
            elif line.strip():
                raise forms.ValidationError(f"Start {quoted(line)} with its score and a colon, as in “3: …”.")
        return lines


class CriterionForm(forms.Form):
    name = forms.CharField(max_length=60)
    definition = LongText(rows=2, required=False)

    def criterion(self) -> dict[str, Any]:
        name = self.cleaned_data["name"]
        key = slugify(name, allow_unicode=True).replace("-", "_") or name
        key = self.initial["key"] if name == self.initial.get("name") else key
        return {"key": key, "name": name, "definition": self.cleaned_data["definition"]}


class ScaleForm(CriterionForm):
    low = forms.IntegerField(label="Lowest score", initial=1)
    high = forms.IntegerField(label="Highest score", initial=5)
    labels = ScoredLines(required=False, help_text="One per line, such as “1: Not at all”.")
    example_context = LongText(rows=2, label="What the speaker says in the examples", required=False)
    examples = ScoredLines(required=False, help_text="One response per line, after its score and a colon.")

    def clean(self) -> None:
        data = self.cleaned_data
        if "low" not in data or "high" not in data:
            return
        low, high = data["low"], data["high"]
        if not 2 <= high - low + 1 <= MAX_POINTS:
            self.add_error("high", f"A scale has 2 to {MAX_POINTS} points.")
            return
        for name in ("labels", "examples"):
            if outside := [score for score, _ in data.get(name, []) if not low <= score <= high]:
                self.add_error(
                    name, f"{outside[0]} is not on a scale of {low} to {high}. Change or remove that line."
                )

    def criterion(self) -> dict[str, Any]:
        data = self.cleaned_data
        examples = [{"score": score, "text": text} for score, text in data["examples"]]
        scale = {name: data[name] for name in ("low", "high", "example_context")}
        return super().criterion() | scale | {"labels": dict(data["labels"]), "examples": examples}


def criteria_formset(criteria: Sequence[Criterion], with_scales: bool, data: Any) -> Any:
    initial = [
        criterion.model_dump()
        | {
            "labels": "\n".join(f"{score}: {label}" for score, label in sorted(criterion.labels.items())),
            "examples": "\n".join(f"{e.score}: {' '.join(e.text.split())}" for e in criterion.examples),
        }
        for criterion in criteria
    ]
    form = ScaleForm if with_scales else CriterionForm
    formset = forms.formset_factory(form, extra=0, can_delete=True, max_num=12, absolute_max=40)
    return formset(data, initial=initial, prefix="criteria")
