"""The rounds of a cause study, and its quotas, as form fields."""

import re
from collections.abc import Sequence
from typing import Any

from django import forms

from annotation.errors import InputError
from annotation.studies.spec import RoundPlan


class RoundForm(forms.Form):
    kind = forms.ChoiceField(choices=[("shared", "Shared"), ("split", "Split")])
    posts = forms.IntegerField(
        min_value=1, required=False, widget=forms.NumberInput({"placeholder": "The rest"})
    )
    min_alpha = forms.FloatField(
        label="Required α", max_value=1, required=False, widget=forms.NumberInput({"placeholder": "None"})
    )
    overlap = forms.FloatField(
        label="% annotated twice", min_value=0, max_value=100, initial=10, required=False
    )

    def has_changed(self) -> bool:
        return True  # a round added and left as it came means "shared, the rest"

    def plan(self) -> dict[str, Any]:
        data = self.cleaned_data
        return {name: data[name] for name in ("kind", "posts", "min_alpha")} | {
            "overlap": (data["overlap"] or 0) / 100
        }


def rounds_formset(rounds: Sequence[RoundPlan], data: Any) -> Any:
    initial = [plan.model_dump() | {"overlap": f"{100 * plan.overlap:g}"} for plan in rounds]
    formset = forms.formset_factory(RoundForm, extra=0, can_delete=True, max_num=50, absolute_max=100)
    return formset(data, initial=initial, prefix="rounds")


def parse_quotas(text: str, raters: Sequence[str]) -> dict[str, str]:
    parts = re.split(r"\s*[:;/ ]\s*", text) if text else []
    if parts and len(parts) != len(raters):
        raise InputError(f"Give one quota for each of the {len(raters)} annotators, as in 476:476:150.")
    return {name.strip(): part for name, part in zip(raters, parts, strict=False)}
