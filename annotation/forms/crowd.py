"""The form for a draft's crowd, steps and checks."""

from typing import Any

from django import forms

from annotation.corpus.filters import Settings
from annotation.errors import validated
from annotation.forms import LongText, typed_lines
from annotation.forms.settings import form_fields
from annotation.models import Study
from annotation.names import numbered_raters
from annotation.studies.crowd_spec import CODES, Checks, Crowd, Steps
from annotation.studies.spec import StudySpec

PLATFORMS = [
    ("", "No crowd: named raters only"),
    ("prolific", "Prolific"),
    ("other", "Another platform, which puts an id in the link"),
    ("anonymous", "Anyone with the link, anonymously"),
]
WAYS = {
    "completed": "Completed",
    "failed_check": "Failed the checks",
    "screened_out": "Failed the quiz",
    "no_consent": "No consent, or withdrew",
}
PARTS: dict[str, tuple[type[Settings], list[str]]] = {
    "crowd": (Crowd, [name for name in Crowd.model_fields if name not in ("platform", "keep_out")]),
    "steps": (Steps, [name for name in Steps.model_fields if name != "survey"]),
    "checks": (Checks, list(Checks.model_fields)),
}


class KnownItemForm(forms.Form):
    use = forms.ChoiceField(
        choices=[
            ("practice", "Practice, with feedback"),
            ("quiz", "The quiz"),
            ("gold", "A known-answer check among the tasks"),
        ]
    )
    context = LongText(label="Message or conversation", help_text="In a dialogue, each line is a turn.")
    responses = LongText(help_text="One a line. They are shown in random order.")
    explanation = LongText(rows=2, required=False, help_text="Shown after a practice item.")

    def __init__(self, *args: Any, spec: StudySpec, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if spec.protocol == "cause":
            self.fields["responses"] = LongText(label="Reply")
            self.fields["causes"] = LongText(rows=2, help_text="Quotations from the message, one a line.")
        else:
            self.fields["best"] = forms.IntegerField(label="The line that wins", min_value=1, initial=1)
            criteria = [(one.key, one.name) for one in spec.criteria]
            self.fields["criterion"] = forms.ChoiceField(label="on", choices=criteria)

    def is_filled_in(self) -> bool:
        return bool(self.cleaned_data) and not self.cleaned_data["DELETE"]

    def item(self) -> dict[str, Any]:
        data = {name: value for name, value in self.cleaned_data.items() if name != "DELETE"}
        if "causes" in data:
            return data | {"responses": [data["responses"]], "causes": typed_lines(data["causes"])}
        # Line breaks within a response, which only a TOML spec can hold, last until it is edited here.
        edited = "responses" in self.changed_data
        return data | {"responses": typed_lines(data["responses"]) if edited else self.initial["as_stored"]}


class CrowdForm(forms.Form):
    platform = forms.ChoiceField(label="Recruit from", choices=PLATFORMS, required=False)
    survey = LongText(
        label="Exit survey",
        required=False,
        help_text="A question a line. For a choice, add its options: Was it clear? | yes | no",
    )

    def __init__(self, study: Study, data: Any) -> None:
        self.start = start = study.spec
        stored = start.model_dump(include=set(PARTS))
        initial = {name: value for part in stored.values() for name, value in (part or {}).items()}
        initial["survey"] = "\n".join(" | ".join([one.text, *one.choices]) for one in start.steps.survey)
        super().__init__(data, initial=initial)
        for kind, names in PARTS.values():
            self.fields.update(form_fields(kind, names))
        self.fields["content_warning"].required = False
        others = study.project.studies.exclude(pk=study.pk).order_by("pk")
        self.fields["keep_out"] = forms.MultipleChoiceField(
            label="Keep out people who entered",
            choices=[(other.name, other.name) for other in others if other.settings["crowd"]],
            widget=forms.CheckboxSelectMultiple,
            required=False,
        )
        for way, code in CODES.items():
            self.fields[code].label, self.fields[f"{way}_url"].label = WAYS[way], f"{WAYS[way]}: address"
        known = [
            one.model_dump()
            | {
                "responses": "\n".join(" ".join(text.split()) for text in one.responses),
                "as_stored": one.responses,
            }
            | {"causes": "\n".join(one.causes)}
            for one in start.known
        ]
        formset = forms.formset_factory(KnownItemForm, extra=0, can_delete=True, max_num=200)
        self.known = formset(data, initial=known, prefix="known", form_kwargs={"spec": start})

    def exits(self) -> list[tuple[forms.BoundField, forms.BoundField]]:
        return [(self[code], self[f"{way}_url"]) for way, code in CODES.items()]

    def is_valid(self) -> bool:
        return all([self.known.is_valid(), super().is_valid()])

    def spec(self) -> StudySpec:
        data = self.cleaned_data
        parts: dict[str, Any] = {
            part: {name: data[name] for name in names} for part, (_, names) in PARTS.items()
        }
        asked = ([words.strip() for words in line.split("|")] for line in typed_lines(data["survey"]))
        parts["steps"]["survey"] = [
            {"text": text, "choices": list(filter(None, rest))} for text, *rest in asked
        ]
        chosen = {"platform": data["platform"], "keep_out": data["keep_out"]}
        parts["crowd"] = parts["crowd"] | chosen if data["platform"] else None
        parts["known"] = [form.item() for form in self.known if form.is_filled_in()]
        spec = self.start.model_dump() | parts
        placeholders = numbered_raters(len(self.start.raters))
        if data["platform"] and not self.start.crowd and self.start.raters == placeholders:
            spec["raters"] = []  # nobody named these, and they would hold seats that the crowd is to fill
        return validated(StudySpec, spec)
