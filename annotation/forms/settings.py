"""Form fields from a typed settings class, so that a generator or metric needs no form of its own."""

from collections.abc import Iterable
from typing import Any

from django import forms
from pydantic import BaseModel

from annotation.forms import LongText


def form_fields(model: type[BaseModel], names: Iterable[str] = ()) -> dict[str, forms.Field]:
    properties = model.model_json_schema()["properties"]
    return {name: _field(properties[name], name) for name in names or properties}


def _field(schema: dict[str, Any], name: str) -> forms.Field:
    schema = schema | schema.get("anyOf", [{}])[0]  # the other is None
    words = name.replace("_", " ")  # the title that pydantic makes up capitalises each
    common = {
        "label": words.capitalize() if schema["title"] == words.title() else schema["title"],
        "help_text": schema.get("description", ""),
        "initial": schema.get("default"),
        "required": schema["type"] != "boolean" and schema.get("default", True) not in (None, ""),
    }
    if "enum" in schema:
        return forms.ChoiceField(choices=[(value, value) for value in schema["enum"]], **common)
    if schema["type"] == "boolean":
        return forms.BooleanField(**common)
    if schema["type"] == "string":
        return LongText(**common) if schema.get("multiline") else forms.CharField(**common)
    number = forms.IntegerField if schema["type"] == "integer" else forms.FloatField
    return number(min_value=schema.get("minimum"), max_value=schema.get("maximum"), **common)
