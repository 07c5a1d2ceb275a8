"""Settings from a named preset and the user's changes. Generators and classifiers both have presets."""

from collections.abc import Collection, Mapping
from typing import Any

from pydantic import BaseModel

from annotation.errors import InputError, listed, quoted, validated


def registered[Kind: BaseModel](registry: Mapping[str, type[Kind]], key: str) -> type[Kind]:
    if key not in registry:
        raise InputError(f"There is no method {quoted(key)}. The methods are {listed(registry)}.")
    return registry[key]


def described(registry: Mapping[str, type[BaseModel]]) -> dict[str, Any]:
    return {
        key: {
            "summary": getattr(kind, "summary", ""),
            "presets": getattr(kind, "presets", {}),
            "schema": kind.model_json_schema(),
        }
        for key, kind in registry.items()
    }


def among(known: Collection[str], names: Collection[str]) -> list[str]:
    """For a validator: the names in the order of `known`."""
    if unknown := [name for name in names if name not in known]:
        raise ValueError(f"{listed(unknown)} is not one of {listed(known)}")
    return [name for name in known if name in names]


def settings_for(kind: type[BaseModel], values: Mapping[str, Any]) -> dict[str, Any]:
    """Those of the values that `kind` has a field for."""
    return {name: value for name, value in values.items() if name in kind.model_fields}


def preset_values(kind: type[BaseModel], preset: str) -> dict[str, Any]:
    presets: dict[str, dict[str, Any]] = kind.presets  # type: ignore[attr-defined]
    if preset not in presets:
        raise InputError(f"There is no preset {quoted(preset)}. The presets are {listed(presets)}.")
    return presets[preset]


def configure[Kind: BaseModel](kind: type[Kind], preset: str, changes: Mapping[str, Any]) -> Kind:
    """A preset's model is a local one, so its name is never sent to an address."""
    if "api" in kind.model_fields and changes.get("api") and "model" not in changes:
        raise InputError("With api, give model too: the chat model's name at that address.")
    return validated(kind, {**preset_values(kind, preset), **changes})
