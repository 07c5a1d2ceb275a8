from typing import Any

from django import forms

from annotation.forms.frozen import frozen_settings, frozen_values, rules_field, stopping_field
from annotation.models import Study
from annotation.protocols import get_protocol
from annotation.studies.amending import has_answers


class AmendmentForm(forms.Form):
    def __init__(self, study: Study, data: Any) -> None:
        spec = study.spec
        super().__init__(
            data, initial=frozen_values(spec) | (spec.primary.model_dump() if spec.primary else {})
        )
        if spec.systems and not has_answers(study):
            systems = [("", "None"), *((name, name) for name in spec.systems)]
            for name, label in (("a", "System"), ("b", "against")):
                self.fields[name] = forms.ChoiceField(label=label, choices=systems, required=False)
            questions = [(key, spec.names[key]) for key in get_protocol(spec.protocol).questions(spec)]
            self.fields["criterion"] = forms.ChoiceField(label="on", choices=questions)
            self.fields["stopping"] = stopping_field()
        self.fields["exclusion_rules"] = rules_field()
        self.fields["reason"] = forms.CharField(max_length=1000, help_text="The report quotes it.")

    def changes(self) -> dict[str, Any]:
        data, found = self.cleaned_data, frozen_settings(self.cleaned_data)
        if "a" in data:
            chosen = data["a"] or data["b"]
            found["primary"] = {name: data[name] for name in ("a", "b", "criterion")} if chosen else None
        return found
