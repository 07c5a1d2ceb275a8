"""Intervals and tests for counts."""

from scipy import special

from evaluation.stats.basics import SIGNIFICANCE, Interval


def wilson_interval(hits: int, total: int) -> Interval | None:
    if total == 0:
        return None
    z = float(special.ndtri(1 - SIGNIFICANCE / 2))
    centre = (hits + z**2 / 2) / (total + z**2)
    margin = z * (hits * (total - hits) / total + z**2 / 4) ** 0.5 / (total + z**2)
    return max(0.0, centre - margin), min(1.0, centre + margin)


def sign_test(wins: int, losses: int) -> float | None:
    """The exact two-sided p."""
    if wins + losses == 0:
        return None
    return min(1.0, 2 * float(special.bdtr(min(wins, losses), wins + losses, 0.5)))
