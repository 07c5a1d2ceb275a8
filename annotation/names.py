"""Rules for the names and ids that users choose."""

from typing import Annotated

from pydantic import AfterValidator

from annotation.errors import InputError, quoted

MAX_NAME = 200
REFERENCE = "reference"  # the system that holds the human replies
TIE = "tie"  # stands where a system's name would in the A/B table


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
    if name.casefold() == TIE:
        raise ValueError(f"a system cannot be called {quoted(name)}, which marks a tie in A/B results")
    return REFERENCE if name.casefold() == REFERENCE else name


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
