from typing import Any

from django import forms

from annotation.models import Dataset, Study


class PlannerForm(forms.Form):
    """What the planner asks beyond the study form. None of it is stored."""

    prefix, use_required_attribute = "planner", False

    budget = forms.FloatField(required=False, widget=forms.NumberInput({"placeholder": "No limit"}))
    cost = forms.FloatField(label="Cost of one answer", initial=0.1, min_value=0)
    power = forms.FloatField(initial=0.8, min_value=0.5, max_value=0.99)
    tasks_per_rater = forms.IntegerField(
        label="For a crowd: tasks each",
        min_value=1,
        required=False,
        widget=forms.NumberInput({"placeholder": "Named raters"}),
    )

    def __init__(self, dataset: Dataset, protocol: str, data: Any = None, **options: Any) -> None:
        super().__init__(data, **options)
        pilots = dataset.project.studies.exclude(state=Study.State.DRAFT).filter(settings__protocol=protocol)
        choices = [("", "The values here"), *pilots.order_by("-pk").values_list("pk", "name")]
        self.fields["pilot"] = forms.ChoiceField(
            label="Take the variances from", choices=choices, required=False
        )
