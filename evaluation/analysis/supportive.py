"""Most Supportive picks, and how the winners' scores differ from the others' (Lee et al., section 7.2)."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from annotation.studies.spec import MOST_SUPPORTIVE
from evaluation.analysis.agreement import answers_to
from evaluation.analysis.contrasts import Contrast, Differences, contrast_family
from evaluation.analysis.judgments import Judgments, majorities
from evaluation.analysis.ratings import scales
from evaluation.stats.basics import Codes, Interval, Mask, Values
from evaluation.stats.counts import wilson_interval
from evaluation.stats.paired import EffectSizes, TTest, effect_sizes, t_test

ROUNDING = 1e-9


@dataclass(frozen=True)
class Share:
    system: str
    count: int
    share: float | None  # of the items with a majority
    ci: Interval | None


@dataclass(frozen=True, kw_only=True)
class WinnerGap(EffectSizes):
    """Descriptive: one impression drives both pick and scores, so even equal systems show a gap."""

    criterion: str
    items: int
    winner: float
    others: float
    paired_t: TTest


@dataclass(frozen=True)
class PassedOver:
    """Responses with a perfect Empathy score that were not the majority's pick."""

    top_score: float
    responses: int
    lower: dict[str, float]  # by criterion, the share that scored below the winner


@dataclass(frozen=True)
class MostSupportive:
    items: int  # fully rated
    with_majority: int
    incomplete: int
    counts: dict[str, int]
    shares: list[Share]
    comparisons: list[Contrast]  # a Holm family of their own
    winner_vs_others: list[WinnerGap]
    passed_over: PassedOver | None


def winners(judgments: Judgments) -> tuple[Codes, Values, int]:
    """The fully rated items, each one's majority pick or NaN, and the number of other items."""
    picks = answers_to(judgments, MOST_SUPPORTIVE)
    items, votes, winner = majorities(picks, picks.value)
    # Where the table does not give the plan, take the most common number of votes, the larger if tied.
    frequency = np.bincount(votes, minlength=1)
    planned = judgments.raters_per_item or len(frequency) - 1 - int(frequency[::-1].argmax())
    full = votes >= planned
    return items[full], winner[full], int(np.sum(~full))


def analyse_picks(judgments: Judgments, provisional: bool) -> MostSupportive | None:
    if not len(answers_to(judgments, MOST_SUPPORTIVE)):
        return None
    items, winner, incomplete = winners(judgments)
    decided = ~np.isnan(winner)
    total = int(decided.sum())
    counts = {system: int(np.sum(winner == code)) for code, system in enumerate(judgments.systems)}
    won = winner[decided, None] == np.arange(len(judgments.systems))
    grids = {criterion: _mean_grid(judgments, criterion)[items[decided]] for criterion in scales(judgments)}
    return MostSupportive(
        items=len(items),
        with_majority=total,
        incomplete=incomplete,
        counts=counts,
        shares=[
            Share(s, n, n / total if total else None, wilson_interval(n, total)) for s, n in counts.items()
        ],
        comparisons=contrast_family(judgments, pick_family(judgments), provisional),
        winner_vs_others=[gap for name, grid in grids.items() if (gap := _winner_gap(name, grid, won))],
        passed_over=_passed_over(judgments, grids, won),
    )


def pick_family(judgments: Judgments) -> list[Differences]:
    picks = answers_to(judgments, MOST_SUPPORTIVE)
    offered = np.zeros((len(judgments.items), len(judgments.systems)), dtype=bool)
    offered[judgments.rows.item, judgments.rows.subject] = True
    family = []
    for (code_a, a), (code_b, b) in combinations(enumerate(judgments.systems), 2):
        rows = picks.where(offered[picks.item, code_a] & offered[picks.item, code_b])
        value = (rows.value == code_a).astype(float) - (rows.value == code_b)
        family.append(Differences(MOST_SUPPORTIVE, a, b, replace(rows, value=value)))
    return family


def _mean_grid(judgments: Judgments, criterion: str) -> Values:
    """Items by systems; NaN where nobody scored."""
    rows, shape = judgments.on(criterion), (len(judgments.items), len(judgments.systems))
    cell = rows.item * shape[1] + rows.subject
    counts = np.bincount(cell, minlength=shape[0] * shape[1])
    return np.asarray(
        (np.bincount(cell, rows.value, len(counts)) / np.where(counts, counts, np.nan)).reshape(shape)
    )


def _winner_gap(criterion: str, grid: Values, won: Mask) -> WinnerGap | None:
    rest = np.where(won, np.nan, grid)
    usable = ~np.isnan(grid[won]) & ~np.isnan(rest).all(axis=1)
    if not usable.any():
        return None
    best, others = grid[won][usable], np.nanmean(rest[usable], axis=1)
    return WinnerGap(
        **vars(effect_sizes(best, others)),
        criterion=criterion,
        items=len(best),
        winner=float(best.mean()),
        others=float(others.mean()),
        paired_t=t_test(best - others),
    )


def _perfect_empathy(judgments: Judgments) -> tuple[str, float] | None:
    for criterion in scales(judgments):
        if criterion.casefold() == "empathy" and len(rows := judgments.on(criterion)):
            return criterion, judgments.scales.get(criterion, (0, float(rows.value.max())))[1]
    return None


def passed_over_items(judgments: Judgments) -> Codes:
    """The decided items in which a response other than the winner has a perfect Empathy score."""
    items, winner, _ = winners(judgments)
    if (perfect := _perfect_empathy(judgments)) is None:
        return items[:0]
    lost = winner[:, None] != np.arange(len(judgments.systems))
    top = _mean_grid(judgments, perfect[0])[items] >= perfect[1] - ROUNDING
    return np.extract(~np.isnan(winner) & np.any(lost & top, axis=1), items)


def _passed_over(judgments: Judgments, grids: dict[str, Values], won: Mask) -> PassedOver | None:
    if (perfect := _perfect_empathy(judgments)) is None:
        return None
    empathy, top = perfect
    passed = (grids[empathy] >= top - ROUNDING) & ~won
    lower = {}
    for criterion, grid in grids.items():
        gaps = (grid - grid[won][:, None])[passed]
        if criterion != empathy and len(gaps := gaps[~np.isnan(gaps)]):
            lower[criterion] = float(np.mean(gaps < -ROUNDING))
    return PassedOver(top, int(passed.sum()), lower)
