"""The one plain sentence that says what a comparison allows."""

from typing import Literal

from annotation.errors import counted
from annotation.studies.spec import MOST_SUPPORTIVE
from evaluation.stats.basics import MIN_ITEMS, SIGNIFICANCE
from evaluation.stats.crossed import ONE_RATER, Crossed

Verdict = Literal["a", "b", "these_raters", "inconclusive", "none"]

WORDS = {2: "two", 3: "three", 4: "four", 5: "five", 6: "six", 7: "seven", 8: "eight", 9: "nine"}


def conclude(
    systems: tuple[str, str],
    criterion: str,
    test: Crossed,
    p_adjusted: float | None,
    p_these_raters: float | None,
    as_share: bool,
    provisional: bool,
) -> tuple[Verdict, str]:
    a, b = systems
    topic = (
        "on the Most Supportive pick" if criterion == MOST_SUPPORTIVE else f"on {criterion.replace('_', ' ')}"
    )
    if test.estimate is None:
        return "none", f"No verdict {topic}: {a} and {b} have not both been judged."

    def size(value: float) -> str:
        return f"{min(abs(value), 1) * 100:.1f} percentage points" if as_share else f"{abs(value):.2f} points"

    ahead, behind = (a, b) if test.estimate > 0 else (b, a)
    standing = f"{ahead} leads {behind} {topic} by {size(test.estimate)}"
    if abs(test.estimate) < 1e-12:
        standing = f"{a} and {b} are level {topic}"
    if provisional:
        return "none", f"No verdict until the study is complete or closed; so far {standing}."
    if test.raters == 1 or test.reason == ONE_RATER:
        return "none", f"No verdict: {standing}, but one rater cannot show that others would agree."
    if test.items < MIN_ITEMS:
        return "none", f"No verdict below {MIN_ITEMS} items; on {counted(test.items, 'item')}, {standing}."
    if test.ci is None or p_adjusted is None:
        return "none", f"No verdict: {standing}, with no variation from which to estimate the uncertainty."
    if p_adjusted < SIGNIFICANCE:
        scope = "on average over items and raters like these"
        sentence = f"{ahead} beats {behind} {topic} by {size(test.estimate)}, {scope}."
        return "a" if test.estimate > 0 else "b", sentence
    if p_these_raters is not None and p_these_raters < SIGNIFICANCE:
        raters = WORDS.get(test.raters, test.raters)
        return (
            "these_raters",
            f"These {raters} raters prefer {ahead} to {behind} {topic}; add raters to generalise.",
        )
    low, high = test.ci
    if low < 0 < high:
        return (
            "inconclusive",
            f"Inconclusive {topic}: {a} could be {size(low)} behind {b} or {size(high)} ahead.",
        )
    return "inconclusive", f"Inconclusive: {standing}, which could be chance among this many comparisons."
