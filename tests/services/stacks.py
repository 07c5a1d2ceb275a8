"""Which stack a test runs on, and with which settings."""

from pathlib import Path

import pytest

IMPATIENT = {
    "DJANGO_SETTINGS_MODULE": "tests.services.impatient",
    "PYTHONPATH": str(Path(__file__).parents[2]),
}


def only_on(stack):
    """For a slow test of something that does not depend on the stack, or that others try on both."""
    return pytest.mark.parametrize("new_site", [stack], indirect=True)
