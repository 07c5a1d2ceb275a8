"""Tests a set of system pairs as one family. Ratings, A/B choices and picks all come through here."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from annotation.studies.spec import MOST_SUPPORTIVE
from evaluation.analysis.conclusions import Verdict, conclude
from evaluation.analysis.judgments import Judgments, Rows
from evaluation.stats.basics import Interval, Values, combine, group_means
from evaluation.stats.crossed import crossed_test
from evaluation.stats.family import adjust, holm
from evaluation.stats.paired import TTest, t_test


@dataclass(frozen=True)
class Differences:
    """`rows.value` is one rater's result for `a` minus `b` on one item."""

    criterion: str
    a: str
    b: str
    rows: Rows


@dataclass(frozen=True)
class Contrast:
    criterion: str
    a: str
    b: str
    primary: bool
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


def contrast_family(judgments: Judgments, family: Sequence[Differences], provisional: bool) -> list[Contrast]:
    flags = [judgments.is_primary(member.a, member.b, member.criterion) for member in family]
    tests = [crossed_test(member.rows.value, member.rows.item, member.rows.rater) for member in family]
    adjusted = adjust(tests, flags.index(True) if any(flags) else None)
    paired = [t_test(item_means(member.rows)) for member in family]
    # The narrower claim is corrected too, or a large family would make it by chance.
    narrow = holm([None if primary else test.p for primary, test in zip(flags, paired, strict=True)])
    contrasts = []
    for index, member in enumerate(family):
        test, rows = tests[index], member.rows
        verdict, sentence = conclude(
            (member.a, member.b),
            member.criterion,
            test,
            adjusted[index],
            paired[index].p if flags[index] else narrow[index],
            as_share=judgments.kind == "ab" or member.criterion == MOST_SUPPORTIVE,
            provisional=provisional,
        )
        raters, rater = np.unique(rows.rater, return_inverse=True)
        means = zip(raters, group_means(rater, rows.value), strict=True)
        contrasts.append(
            Contrast(
                criterion=member.criterion,
                a=member.a,
                b=member.b,
                primary=flags[index],
                verdict=verdict,
                conclusion=sentence,
                difference=test.estimate,
                ci=test.ci,
                t=test.t,
                df=test.df,
                p=test.p,
                p_adjusted=adjusted[index],
                reason=test.reason if len(rows) else "no rater judged both on one item",
                items=test.items,
                raters=test.raters,
                paired_t=paired[index],
                by_rater={judgments.raters[code]: float(mean) for code, mean in means},
            )
        )
    return contrasts
