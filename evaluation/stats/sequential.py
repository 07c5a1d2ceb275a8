"""Five planned looks at one comparison, which together spend 5% of error: 0.05 times the fraction squared."""

from evaluation.stats.basics import MIN_ITEMS, SIGNIFICANCE
from evaluation.stats.crossed import Crossed

THRESHOLDS = (0.0020, 0.0066, 0.0134, 0.0226, 0.0345)
LOOKS = len(THRESHOLDS)


def look_due(answers: int, planned: int) -> int:
    """The latest look that this many answers allow; 0 before the first."""
    return min(LOOKS, LOOKS * answers // planned)


def crosses(test: Crossed, look: int) -> bool:
    return test.items >= MIN_ITEMS and test.p is not None and test.p < THRESHOLDS[look - 1]


def final_level(ended_at: int | None, watched: bool) -> float:
    """The p to beat in a study that ended at this look, or had none.

    The comparison that was watched gets the last look's threshold, late answers included: it can pass only
    if it crossed a boundary or the study ran to its end. The others may be correlated with it, so they get
    the threshold of the look at which it stopped the study.
    """
    if ended_at is None:
        return SIGNIFICANCE
    return THRESHOLDS[-1 if watched else ended_at - 1]


def at_level(p: float | None, level: float) -> float | None:
    """Scaled so that it is below 0.05 exactly when p is below the level."""
    return None if p is None else min(1.0, p * (SIGNIFICANCE / level))
