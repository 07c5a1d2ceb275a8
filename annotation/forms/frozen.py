"""Fields for what a launch freezes beside the design: the stopping rule, exclusion rules and assumptions."""

from typing import Any

from django import forms

from annotation.forms import LongText, typed_lines
from annotation.protocols import get_protocol
from annotation.studies.spec import STOPPING, StudySpec

VARIANCES = {"item": "Variance by item", "rater": "By rater", "noise": "Noise"}


def stopping_field() -> forms.Field:
    help_text = "With looks, the study closes itself once the primary comparison is clear."
    return forms.ChoiceField(label="Stopping rule", choices=STOPPING, required=False, help_text=help_text)


def rules_field() -> forms.Field:
    return LongText(
        rows=2,
        required=False,
        help_text="One per line, such as “Failed two attention checks”. You still exclude by hand, and the "
        "report lists any exclusion outside these as a change of plan.",
    )


def assumption_fields(protocol: str) -> dict[str, forms.Field]:
    unit = (
        "The smallest that matters, as share won minus share lost: 0.15, say."
        if protocol == "ab"
        else "The smallest that matters, in points: 0.3, say."
    )
    fields: dict[str, forms.Field] = {
        "difference": forms.FloatField(label="Smallest difference", required=False, help_text=unit)
    }
    for name, usual in get_protocol(protocol).variances.items():
        widget = forms.NumberInput({"placeholder": usual})
        fields[name] = forms.FloatField(label=VARIANCES[name], min_value=0, required=False, widget=widget)
    return fields


def frozen_values(spec: StudySpec) -> dict[str, Any]:
    """A form's initial values."""
    assumed = spec.plan.model_dump() if spec.plan else {}
    return {"stopping": spec.stopping, "exclusion_rules": "\n".join(spec.exclusion_rules), **assumed}


def frozen_settings(data: dict[str, Any]) -> dict[str, Any]:
    """A spec's settings, for those of these fields that a form has."""
    found: dict[str, Any] = {}
    if "stopping" in data:
        found["stopping"] = data["stopping"] or "fixed"
    if "exclusion_rules" in data:
        found["exclusion_rules"] = typed_lines(data["exclusion_rules"])
    if data.get("difference") is not None:
        found["plan"] = {name: data[name] for name in ("difference", *VARIANCES)}
    return found
