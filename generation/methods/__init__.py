"""Generators. A new one is a module and an entry here."""

from collections.abc import Mapping
from typing import Any

from annotation.errors import InputError, listed, quoted, validated
from generation.methods.base import Method
from generation.methods.zero_shot import ZeroShot

METHODS: dict[str, type[Method]] = {method.key: method for method in (ZeroShot,)}


def method_class(key: str) -> type[Method]:
    if key not in METHODS:
        raise InputError(f"There is no method {quoted(key)}. The methods are {listed(METHODS)}.")
    return METHODS[key]


def configure(key: str, preset: str, overrides: Mapping[str, Any]) -> Method:
    method = method_class(key)
    if preset not in method.presets:
        raise InputError(f"There is no preset {quoted(preset)}. The presets are {listed(method.presets)}.")
    return validated(method, {**method.presets[preset], **overrides})
