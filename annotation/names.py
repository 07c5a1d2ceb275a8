"""Rules for the names and ids that users choose."""

import unicodedata
from typing import Annotated

from pydantic import AfterValidator

from annotation.errors import InputError, quoted

MAX_NAME = 200
REFERENCE = "reference"  # the system that holds the human replies
TIE = "tie"  # stands where a system's name would in the A/B table


def name_key(name: str) -> str:
    """Equal for two ways of typing one name: letter case, composed accents, a closing full stop."""
    return unicodedata.normalize("NFKC", name).casefold().strip().rstrip(".")


def clean_name(name: str) -> str:
    name = name.strip()
    if not name:
        raise ValueError("a name cannot be empty")
    if len(name) > MAX_NAME:
        raise ValueError(f"the name {quoted(name)} is longer than {MAX_NAME} characters")
    if any(character < " " for character in name):
        raise ValueError(f"the name {quoted(repr(name))} holds a line break or control character")
    return name


def clean_system_name(name: str) -> str:
    name = clean_name(name)
    if name_key(name) == TIE:
        raise ValueError(f"a system cannot be called {quoted(name)}, which marks a tie in A/B results")
    return REFERENCE if name_key(name) == REFERENCE else name


def pseudonym(number: int) -> str:
    return f"crowd-{number:04}"


def numbered_raters(count: int) -> list[str]:
    """For a study whose raters nobody has named."""
    return [f"rater-{number}" for number in range(1, count + 1)]


def required_name(name: str, what: str) -> str:
    try:
        return clean_name(name)
    except ValueError as error:
        raise InputError(f"{what}: {error}.") from None


def _without_nul(text: str) -> str:
    if "\0" in text:  # PostgreSQL cannot store it
        raise ValueError("text cannot hold a NUL character")
    return text


Name = Annotated[str, AfterValidator(clean_name)]
SystemName = Annotated[str, AfterValidator(clean_system_name)]
Text = Annotated[str, AfterValidator(_without_nul)]


def require_typed(name: str, typed: str, what: str) -> None:
    """Before anything that holds judgments is deleted."""
    if unicodedata.normalize("NFC", typed).split() != unicodedata.normalize("NFC", name).split():
        raise InputError(f"To {what}, type {name}.")
