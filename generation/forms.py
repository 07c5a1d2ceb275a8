from typing import Any

from django import forms

from annotation.errors import validated
from annotation.forms import LongText
from annotation.forms.selection import SelectionForm
from annotation.forms.settings import form_fields
from annotation.names import MAX_NAME
from generation.jobs.workers import AUTO, QUEUE_CHOICES, choose_queue
from generation.locations import require_permission
from generation.presets import configure, preset_values
from generation.runs import RunSpec


class JobForm(forms.Form):
    queue = forms.ChoiceField(label="Run on", choices=QUEUE_CHOICES, required=False)

    def chosen_queue(self, uses_model: bool = True) -> str:
        return choose_queue(self.cleaned_data["queue"] or AUTO, uses_model)


class PresetForm(JobForm):
    """The settings of a generator or a classifier, starting from one of its presets."""

    initial: dict[str, Any]
    prominent: tuple[str, ...] = ("model", "api")  # the settings that its page places itself

    def __init__(self, *args: Any, kind: Any, preset: str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.kind, self.preset = kind, preset
        self.settings = form_fields(kind)
        self.fields.update(self.settings)
        self.initial |= {name: field.initial for name, field in self.settings.items()} | preset_values(
            kind, preset
        )

    def about(self) -> dict[str, Any]:
        """A template would call the class."""
        names = ("key", "title", "summary", "presets", "data_help", "previews")
        note = getattr(self.kind, "notes", {}).get(self.preset)
        return {name: getattr(self.kind, name, "") for name in names} | {"note": note}

    def setting_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self.settings if name not in self.prominent]

    def configured(self, is_administrator: bool) -> Any:
        chosen = configure(self.kind, self.preset, {name: self.cleaned_data[name] for name in self.settings})
        require_permission(chosen, is_administrator)
        return chosen


class GenerationForm(PresetForm, SelectionForm):
    held_out = True

    system = forms.CharField(label="Name of the new system", max_length=MAX_NAME, required=False)
    message = LongText(required=False, help_text="In a dataset of dialogues, each line is a turn.")
    sampling_seed = forms.IntegerField(
        min_value=0,
        required=False,
        help_text="By default the items' seed. Change only this one to repeat a run on the same items.",
    )

    def spec(self, is_administrator: bool) -> RunSpec:
        chosen = {name: self.cleaned_data[name] for name in ("system", "sampling_seed")}
        if "try" in self.data:
            chosen["system"] = "trial"
        chosen |= {"method": self.kind.key, "settings": self.configured(is_administrator).model_dump()}
        return validated(RunSpec, chosen | {"selection": self.selection()})
