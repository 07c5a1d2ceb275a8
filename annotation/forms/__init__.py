"""The researcher's forms."""

from collections.abc import Iterator
from contextlib import contextmanager

from django import forms

from annotation.errors import InputError


@contextmanager
def errors_into(form: forms.BaseForm) -> Iterator[None]:
    """Shows a refusal above the form, which keeps what was typed."""
    try:
        yield
    except InputError as error:
        form.add_error(None, str(error))


def typed_lines(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n") if line.strip()]


class LongText(forms.CharField):
    """Browsers send a text area's line ends as CRLF."""

    def __init__(self, rows: int = 3, **options: object) -> None:
        super().__init__(widget=forms.Textarea({"rows": rows}), **options)  # type: ignore[arg-type]

    def to_python(self, value: object) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")
