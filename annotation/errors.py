"""The one error that means "your input cannot be used, and here is why"."""

from collections.abc import Iterable
from typing import Any

from pydantic import BaseModel, ValidationError

MAX_LISTED = 12


class InputError(Exception):
    """Its message is written for the user. Pages, commands and the API show it as it is."""


def quoted(text: str, limit: int = 60) -> str:
    return "“" + (text if len(text) <= limit else text[:limit] + "…") + "”"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def listed(names: Iterable[str], most: int = MAX_LISTED) -> str:
    shown = [quoted(name) for name in names]
    more = f" and {len(shown) - most} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + more or "none"


def validated[Model: BaseModel](model: type[Model], data: Any) -> Model:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        problems = []
        for problem in error.errors()[:3]:
            place = ".".join(str(part) for part in problem["loc"])
            cause = "unknown setting" if problem["type"] == "extra_forbidden" else problem["msg"]
            cause = cause.removeprefix("Value error, ").rstrip(".")
            problems.append(f"{place}: {cause}." if place else f"{cause}.")
        raise InputError(" ".join(problems)) from None
