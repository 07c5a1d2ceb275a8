"""Win, loss and tie for each pair of systems."""

from dataclasses import dataclass

import numpy as np

from evaluation.analysis.contrasts import Contrast, Differences, contrast_family
from evaluation.analysis.judgments import DRAW, LOSS, WIN, Judgments, Rows, majorities
from evaluation.stats.basics import Interval, Values
from evaluation.stats.counts import sign_test, wilson_interval
from evaluation.stats.crossed import crossed_test


@dataclass(frozen=True)
class Tally:
    wins: int
    losses: int
    ties: int
    win_ci: Interval | None  # of the share of all
    loss_ci: Interval | None
    sign_p: float | None  # ties dropped; per judgment it assumes independence
    wilson_ci: Interval | None  # of wins / (wins + losses); likewise


@dataclass(frozen=True)
class Majority(Tally):
    """Counts items. An item where no answer has over half the votes is not a tie."""

    no_majority: int


@dataclass(frozen=True)
class Preference(Tally, Contrast):
    """Counts judgments. `difference` is the net preference: the share won minus the share lost."""

    majority: Majority


def choice_family(judgments: Judgments) -> list[Differences]:
    family = []
    for criterion in judgments.criteria:
        choices = judgments.on(criterion)
        for code, (a, b) in enumerate(judgments.pairs):
            if len(rows := choices.where(choices.subject == code)):
                family.append(Differences(criterion, a, b, rows))
    return family


def compare_preferences(judgments: Judgments, provisional: bool) -> list[Preference]:
    family, preferences = choice_family(judgments), []
    for member, contrast in zip(family, contrast_family(judgments, family, provisional), strict=True):
        rows = member.rows
        judged = _tally(rows.value, _share_interval(rows, WIN), _share_interval(rows, LOSS))
        winners = majorities(rows, rows.value)[2]
        won, lost = (wilson_interval(int(np.sum(winners == side)), len(winners)) for side in (WIN, LOSS))
        majority = Majority(**vars(_tally(winners, won, lost)), no_majority=int(np.isnan(winners).sum()))
        preferences.append(Preference(**vars(contrast), **vars(judged), majority=majority))
    return preferences


def _tally(outcomes: Values, win_ci: Interval | None, loss_ci: Interval | None) -> Tally:
    wins, losses, ties = (int(np.sum(outcomes == outcome)) for outcome in (WIN, LOSS, DRAW))
    return Tally(
        wins, losses, ties, win_ci, loss_ci, sign_test(wins, losses), wilson_interval(wins, wins + losses)
    )


def _share_interval(rows: Rows, outcome: float) -> Interval | None:
    """Judgments share items and raters, so a binomial interval would be too narrow."""
    ci = crossed_test((rows.value == outcome).astype(float), rows.item, rows.rater).ci
    return ci and (max(0.0, ci[0]), min(1.0, ci[1]))
