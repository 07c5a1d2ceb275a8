"""The item filter as form fields. Browsing, generation, scoring and studies all extend it."""

from collections.abc import Iterable
from itertools import groupby
from typing import Any

from django import forms

from annotation.corpus.filters import ALL_SPLITS, Selection
from annotation.corpus.selecting import attribute_names, splits
from annotation.errors import validated
from annotation.models import Dataset

MAX_CONDITIONS = 8


def _choice(label: str, blank: tuple[str, str], values: Iterable[str]) -> forms.ChoiceField:
    return forms.ChoiceField(
        label=label, choices=[blank, *((value, value) for value in values)], required=False
    )


class SelectionForm(forms.Form):
    """Fields that the dataset gives nothing to choose from are left out."""

    initial: dict[str, Any]
    held_out = False  # whether the test split is the starting choice

    def __init__(
        self, dataset: Dataset, data: Any = None, start: Selection | None = None, **kwargs: Any
    ) -> None:
        super().__init__(data, **kwargs)
        self.dataset = dataset
        start = start or Selection()
        fields: dict[str, forms.Field] = {"search": forms.CharField(required=False)}
        if samples := list(dataset.samples.order_by("name").values_list("name", flat=True)):
            fields["sample"] = _choice("Saved sample", ("", "None"), samples)
        if known_splits := splits(dataset):
            fields["split"] = _choice("Split", (ALL_SPLITS, "All splits"), known_splits)
        if dataset.kind == Dataset.Kind.DIALOGUES:
            turns = [("", "Any"), ("single", "Single-turn"), ("multi", "Multi-turn")]
            fields["turns"] = forms.ChoiceField(choices=turns, required=False)
        columns = [name for name in ("emotion", "situation") if dataset.items.exclude(**{name: ""}).exists()]
        columns += [*attribute_names(dataset), "item_id"]
        used = (
            sum(bool(data.get(f"value{n}")) for n in range(MAX_CONDITIONS))
            if data
            else len(start.filter.where)
        )
        sent = sum(f"value{n}" in (data or ()) for n in range(MAX_CONDITIONS))
        self.conditions = range(min(max(used + 1, sent), MAX_CONDITIONS))
        for number in self.conditions:
            fields[f"column{number}"] = forms.ChoiceField(
                label="Where column", choices=[(name, name) for name in columns], required=False
            )
            fields[f"value{number}"] = forms.CharField(label="equals", required=False)
        all_items = forms.NumberInput({"placeholder": "All"})
        fields["items"] = forms.IntegerField(
            label="Sample size", min_value=1, required=False, widget=all_items
        )
        fields["seed"] = forms.IntegerField(
            min_value=0, required=False, widget=forms.NumberInput({"placeholder": 1})
        )
        self.selection_names = list(fields)
        self.fields.update(fields)

        start = start.held_out(known_splits) if self.held_out else start
        self.initial |= start.model_dump(include={"sample", "items", "seed"}) | start.filter.model_dump()
        self.initial["split"] = next(
            (s for s in known_splits if s.casefold() == start.filter.split.casefold()), ""
        )
        for number, (column, value) in enumerate(start.filter.where.items()):
            self.initial |= {f"column{number}": column, f"value{number}": value}

    def selection_fields(self) -> list[list[forms.BoundField]]:
        """Those that belong side by side, a column and its value, are grouped."""
        groups = groupby(self.selection_names, key=lambda name: name[-1] if name[-1].isdigit() else name)
        return [[self[name] for name in names] for _, names in groups]

    def selection(self) -> Selection:
        data = self.cleaned_data
        where = {data[f"column{n}"]: data[f"value{n}"] for n in self.conditions if data[f"value{n}"]}
        wanted = {name: data.get(name, "") for name in ("split", "turns", "search")} | {"where": where}
        seed = 1 if data["seed"] is None else data["seed"]
        return validated(
            Selection,
            {"sample": data.get("sample", ""), "filter": wanted, "items": data["items"], "seed": seed},
        )
