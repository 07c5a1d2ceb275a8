from typing import Any

from django import forms

from annotation.errors import validated
from annotation.forms.selection import SelectionForm
from annotation.forms.settings import form_fields
from annotation.names import REFERENCE
from evaluation.metrics import METRICS
from evaluation.scoring import ScoringSpec


class ScoringForm(SelectionForm):
    held_out = True

    metrics = forms.MultipleChoiceField(
        choices=[(key, metric.title) for key, metric in METRICS.items()],
        initial=list(METRICS),
        widget=forms.CheckboxSelectMultiple,
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        names = [name for name in self.dataset.system_ids() if name != REFERENCE]
        self.fields["systems"] = forms.MultipleChoiceField(
            choices=[(name, name) for name in names],
            initial=names,
            widget=forms.CheckboxSelectMultiple,
            help_text="They are scored on the items that all of them answered.",
        )
        self.fields["tokenize"] = form_fields(ScoringSpec, ["tokenize"])["tokenize"]

    def spec(self) -> ScoringSpec:
        chosen = {name: self.cleaned_data[name] for name in ("metrics", "systems", "tokenize")}
        return validated(ScoringSpec, chosen | {"selection": self.selection()})
