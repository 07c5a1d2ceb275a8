import re
from pathlib import Path
from typing import Any

from django import forms

from annotation.errors import InputError, validated
from annotation.forms.selection import SelectionForm
from annotation.forms.settings import form_fields
from annotation.names import MAX_NAME
from generation.methods import configure
from generation.runs import RunSpec

HUB_ID = re.compile(r"\w[\w.\-]*(/\w[\w.\-]*)?")


class GenerationForm(SelectionForm):
    held_out = True

    system = forms.CharField(label="Name of the new system", max_length=MAX_NAME)

    def __init__(self, *args: Any, method: str, preset: str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.method, self.preset = configure(method, preset, {}), preset
        self.settings = form_fields(type(self.method))
        self.fields.update(self.settings)
        self.initial |= self.method.model_dump()

    def setting_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self.settings if name != "model"]

    def spec(self, is_administrator: bool) -> RunSpec:
        method = configure(
            self.method.key, self.preset, {name: self.cleaned_data[name] for name in self.settings}
        )
        if not is_administrator and (not HUB_ID.fullmatch(method.model) or Path(method.model).exists()):
            raise InputError("Only a site administrator can name a folder. Give a Hugging Face model id.")
        chosen = {
            "system": self.cleaned_data["system"],
            "method": method.key,
            "settings": method.model_dump(),
        }
        return validated(RunSpec, chosen | {"selection": self.selection()})
