"""The judgments that each design needs for 80% power in a simulated A/B test, on average."""

from argparse import ArgumentParser
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from scipy import special
from tabulate import tabulate

import benchmarks.in_process  # noqa: F401
from benchmarks.simulated_studies import DEALS, Choosers, as_rows, dealt, in_time, verdict, with_looks
from evaluation.analysis.judgments import Rows
from evaluation.stats.judging import prediction_powered

CORRELATIONS = (0.11, 0.29, 0.50)
RATERS, POWER, JUDGED = 30, 0.8, 5000
SPREAD = (0.88, 1, 1.12)  # of the sizes tried, between which the size for 80% is interpolated


@dataclass(frozen=True)
class Design:
    name: str
    per_item: int = 1
    double_rated: float = 0
    looks: bool = True
    in_hand: int = 0  # answers that each rater at work still gives after a stop
    at_once: int = 0  # raters at work; all when 0
    after_ties: bool = False  # a tie gets a second rater
    judge: float = 0  # its latent's correlation with the item's


DESIGNS = [
    Design("3 raters, fixed", 3, looks=False),
    Design("3 raters, five looks", 3),
    Design("1 rater and 20% double, fixed", 1, 0.2, looks=False),
    Design("1 rater and 20% double, five looks", 1, 0.2),
    Design("  5 at work at a time, who finish 2 tasks", 1, 0.2, in_hand=2, at_once=5),
    Design("  all 30 at work, who finish 2 tasks", 1, 0.2, in_hand=2),
    Design("  5 at work at a time, who finish their lists", 1, 0.2, in_hand=1000, at_once=5),
    Design("1 rater, five looks"),
    Design("  a second rater after a tie", after_ties=True),
    Design("  a judge as good as one rater (r = 0.63)", judge=0.63),
    Design("  a judge with r = 0.9", judge=0.9),
]


def _study(
    design: Design, people: Choosers, items: int, run: int, random: np.random.Generator
) -> tuple[bool, int]:
    item, rater = dealt(items, RATERS, design.per_item, design.double_rated + design.after_ties, run % DEALS)
    latent = random.normal(size=items + JUDGED * bool(design.judge))
    rows = as_rows(item, rater, people.given(latent[item], rater, random))
    if design.after_ties:
        rows = rows.where((np.arange(len(rows)) % 2 == 0) | np.repeat(rows.value[::2] == 0, 2))
    orders = design.judge * latent + random.normal(0, (1 - design.judge**2) ** 0.5, (2, len(latent)))
    judged = people.choices(orders).mean(axis=0)

    def with_judge(own: Rows) -> Rows:
        weight = prediction_powered(own.value, judged[own.item], judged[items:]).weight or 0
        return replace(own, value=own.value - weight * (judged[own.item] - judged[items:].mean()))

    if not design.looks:
        return verdict(rows).verdict in ("a", "b"), len(rows)
    rows = rows if design.after_ties else in_time(rows, random, design.at_once)
    found, used = with_looks(rows, design.in_hand, with_judge if design.judge else replace)
    return found.verdict in ("a", "b"), used


def needed(runs: int, cell: tuple[Design, float]) -> tuple[float, int, float]:
    """The mean judgments and the most items at 80% power, and the false positives there."""
    (design, correlation), random = cell, np.random.default_rng(1)

    def measure(items: float, count: int, equal: bool = False) -> Any:
        people = Choosers(correlation, equal)
        return np.mean([_study(design, people, round(items), run, random) for run in range(count)], axis=0)

    first = 600 / (design.per_item + 0.6)
    shift = special.ndtri(measure(first, runs // 4)[0])  # about z - 2, and z grows with the root of the size
    sizes = np.round(first * ((2 + special.ndtri(POWER)) / (2 + shift)) ** 2 * np.array(SPREAD))
    power, used = np.array([measure(items, runs) for items in sizes]).T
    slope, base = np.polyfit(np.sqrt(sizes), special.ndtri(power), 1)
    items = ((special.ndtri(POWER) - base) / slope) ** 2
    return (
        float(np.polyval(np.polyfit(sizes, used, 1), items)),
        round(items),
        measure(items, runs, equal=True)[0],
    )


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument(
        "--runs", type=int, default=4000, help="At each of three sizes, and of equal systems."
    )
    cells = list(product(DESIGNS, CORRELATIONS))
    with ProcessPoolExecutor(2) as pool:
        found = dict(zip(cells, pool.map(partial(needed, parser.parse_args().runs), cells), strict=True))

    def cell(design: Design, correlation: float) -> str:
        (used, items, wrong), usual = found[design, correlation], found[DESIGNS[0], correlation][0]
        return f"{used:.0f} ({1 - used / usual:.0%} fewer), {items} items, {wrong:.1%}"

    print("Mean judgments, most items, and false positives\n")
    rows = [[design.name, *(cell(design, one) for one in CORRELATIONS)] for design in DESIGNS]
    print(
        tabulate(rows, ["design", *(f"correlation {one}" for one in CORRELATIONS)], preserve_whitespace=True)
    )


if __name__ == "__main__":
    main()
