"""Settings from a named preset and the user's changes. Generators and classifiers both have presets."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel

from annotation.errors import InputError, listed, quoted, validated

Kind = TypeVar("Kind", bound=BaseModel)


def registered(registry: Mapping[str, type[Kind]], key: str) -> type[Kind]:
    if key not in registry:
        raise InputError(f"There is no method {quoted(key)}. The methods are {listed(registry)}.")
    return registry[key]


def preset_values(kind: type[BaseModel], preset: str) -> dict[str, Any]:
    presets: dict[str, dict[str, Any]] = kind.presets  # type: ignore[attr-defined]
    if preset not in presets:
        raise InputError(f"There is no preset {quoted(preset)}. The presets are {listed(presets)}.")
    return presets[preset]


def configure(kind: type[Kind], preset: str, changes: Mapping[str, Any]) -> Kind:
    return validated(kind, {**preset_values(kind, preset), **changes})
