"""Tables of judgments for `analyze`."""

import pytest

RATINGS = ["item_id", "rater", "system", "criterion", "score"]
CHOICES = ["item_id", "rater", "system_a", "system_b", "criterion", "winner"]


def near(expected):
    """Equal to four decimals."""
    return pytest.approx(expected, abs=5e-5)


def scores(criterion="empathy", **systems):
    """One group of digits per rater, one digit per item."""
    return [
        [item, f"r{rater}", system, criterion, digit]
        for system, text in systems.items()
        for rater, group in enumerate(text.split())
        for item, digit in enumerate(group)
    ]
