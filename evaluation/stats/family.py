"""Correction for testing several things at once."""

from collections.abc import Sequence

from evaluation.stats.crossed import Crossed


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Holm's adjusted p-values. An undefined test stays undefined and does not enlarge the family."""
    ranked = sorted((p, index) for index, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for rank, (p, index) in enumerate(ranked):
        highest = max(highest, min(1.0, (len(ranked) - rank) * p))
        adjusted[index] = highest
    return adjusted


def adjust(tests: Sequence[Crossed], primary: int | None = None) -> list[float | None]:
    """The primary test stands alone; all the others form one Holm family."""
    family = [None if index == primary else test.p_in_family for index, test in enumerate(tests)]
    if sum(p is not None for p in family) < 2:
        return [test.p for test in tests]
    adjusted = holm(family)
    if primary is not None:
        adjusted[primary] = tests[primary].p
    return adjusted
