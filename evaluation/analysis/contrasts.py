"""Tests a set of system pairs as one family. Ratings, A/B choices and picks all come through here."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from annotation.studies.spec import MOST_SUPPORTIVE
from evaluation.analysis.conclusions import Verdict, conclude
from evaluation.analysis.judgments import Judgments, Rows
from evaluation.stats.basics import Codes, Interval, Values, combine, distinct, group_means
from evaluation.stats.crossed import Crossed, crossed_test
from evaluation.stats.family import adjust, holm
from evaluation.stats.paired import TTest, t_test
from evaluation.stats.sequential import at_level, final_level
from evaluation.stats.unpaired import Scores, by_items_test, clustered_test

PAIRED = "paired"


@dataclass(frozen=True)
class Differences:
    """`rows.value` is one rater's result for `a` minus `b` on one item."""

    criterion: str
    a: str
    b: str
    rows: Rows
    design = PAIRED

    def test(self) -> Crossed:
        return crossed_test(self.rows.value, self.rows.item, self.rows.rater)

    def these_raters(self) -> TTest:
        return t_test(item_means(self.rows))

    def by_rater(self) -> dict[int, float]:
        return rater_means(self.rows)


@dataclass(frozen=True)
class Unpaired:
    """Each system's own scores, where few raters or none scored both on one item."""

    criterion: str
    a: str
    b: str
    sides: tuple[Rows, Rows]

    @property
    def design(self) -> str:
        apart = [
            f"{name}s"
            for name in ("item", "rater")
            if not overlap(*(np.unique(getattr(side, name)) for side in self.sides))
        ]
        return f"unpaired: different {' and '.join(apart) or 'raters on each item'}"

    def _scores(self) -> Iterator[Scores]:
        return (Scores(side.value, side.item, side.rater) for side in self.sides)

    def test(self) -> Crossed:
        return clustered_test(*self._scores())

    def these_raters(self) -> TTest:
        return by_items_test(*self._scores())

    def by_rater(self) -> dict[int, float]:
        of_a, of_b = map(rater_means, self.sides)
        return {rater: mean - of_b[rater] for rater, mean in of_a.items() if rater in of_b}


Member = Differences | Unpaired


@dataclass(frozen=True)
class Contrast:
    criterion: str
    a: str
    b: str
    primary: bool
    design: str  # "paired", or "unpaired: " and what the systems do not share
    verdict: Verdict
    conclusion: str
    difference: float | None
    ci: Interval | None
    t: float | None
    df: float | None
    p: float | None
    p_adjusted: float | None
    reason: str | None
    items: int
    raters: int
    paired_t: TTest  # on item means: these raters only
    by_rater: dict[str, float]


def item_means(rows: Rows) -> Values:
    return group_means(combine(rows.item), rows.value)


def rater_means(rows: Rows) -> dict[int, float]:
    raters, rater = distinct(rows.rater)
    return dict(zip(raters.tolist(), group_means(rater, rows.value).tolist(), strict=True))


def overlap(first: Codes, second: Codes) -> bool:
    """Whether at least half of the smaller set is in the other."""
    return 2 * len(np.intersect1d(first, second, assume_unique=True)) >= min(len(first), len(second))


def is_share(judgments: Judgments, criterion: str) -> bool:
    return judgments.kind == "ab" or criterion == MOST_SUPPORTIVE


def possible(judgments: Judgments, criterion: str, ci: Interval | None) -> Interval | None:
    """The interval, cut to what a difference of shares can be."""
    return (max(ci[0], -1.0), min(ci[1], 1.0)) if ci and is_share(judgments, criterion) else ci


def contrast_family(judgments: Judgments, family: Sequence[Member], provisional: bool) -> list[Contrast]:
    flags = [judgments.is_primary(member.a, member.b, member.criterion) for member in family]
    tests, by_items = [member.test() for member in family], [member.these_raters() for member in family]
    adjusted = adjust(tests, flags.index(True) if any(flags) else None)
    # The narrower claim is corrected too, or a large family would make it by chance.
    narrow = holm([None if primary else test.p for primary, test in zip(flags, by_items, strict=True)])
    interval_level = final_level(judgments.ended_at, True)
    contrasts = []
    for index, member in enumerate(family):
        test = replace(
            tests[index], ci=possible(judgments, member.criterion, tests[index].interval(interval_level))
        )
        primary, paired = flags[index], member.design == PAIRED
        level = final_level(judgments.ended_at, primary)
        p_adjusted = at_level(adjusted[index], level)
        verdict, sentence = conclude(
            (member.a, member.b),
            member.criterion,
            test,
            p_adjusted,
            at_level(by_items[index].p if primary else narrow[index], level),
            as_share=is_share(judgments, member.criterion),
            provisional=provisional,
        )
        contrasts.append(
            Contrast(
                criterion=member.criterion,
                a=member.a,
                b=member.b,
                primary=primary,
                design=member.design,
                verdict=verdict,
                conclusion=sentence if paired else f"{sentence} ({member.design.capitalize()}.)",
                difference=test.estimate,
                ci=test.ci,
                t=test.t,
                df=test.df,
                p=test.p,
                p_adjusted=p_adjusted,
                reason=test.reason,
                items=test.items,
                raters=test.raters,
                paired_t=by_items[index] if paired else TTest(reason="the scores are not paired"),
                by_rater={judgments.raters[code]: mean for code, mean in member.by_rater().items()},
            )
        )
    return contrasts
