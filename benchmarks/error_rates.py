"""False positives, coverage and planned power in simulated rating studies, with and without looks."""

from argparse import ArgumentParser
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from tabulate import tabulate

import benchmarks.in_process  # noqa: F401
from benchmarks.simulated_studies import DEALS, Scorers, as_rows, dealt, in_time, verdict, with_looks
from evaluation.analysis.contrasts import Differences
from evaluation.planning.designs import priced
from evaluation.planning.question import Question, Size
from evaluation.stats.power import Variances
from evaluation.stats.unpaired import Scores, clustered_test, student_t

DESIGNS = {
    "111 items, the same 3 raters": (111, 3),
    "100 items, 3 of 30": (100, 30),
    "50 items, 3 of 6": (50, 6),
}
TASTES = (0.0, 0.2, 0.4)
UNPAIRED = {  # for each system: items, raters, raters per item; and what the two do not share
    "the same 200 items, rated once by 20 other raters": (200, 20, 1, "raters"),
    "the same 100 items, rated once by 4 other raters": (100, 4, 1, "raters"),
    "100 other items, by the same 3 raters": (100, 3, 3, "items"),
    "100 other items, by 3 of the same 10 raters": (100, 10, 3, "items"),
}
DIFFERENCE = 0.3
WITH_LOOKS = 1.1  # times the items


def planned_power(people: Scorers, raters: int, **size: Any) -> float:
    """From the variances that the planner finds in one very large pilot."""
    item, rater = dealt(60_000, 3000, 3, 0, 0)
    pilot = as_rows(item, rater, people.answers(item, rater, np.random.default_rng(0)))
    variances = asdict(Variances.of(Differences("c", "A", "B", pilot).test()))
    asked = {"protocol": "rating", "difference": people.difference, "raters": raters, **variances}
    return priced(Question.model_validate(asked), Size(**size)).power


def simulate(runs: int, cell: tuple[str, float, bool]) -> list[Any]:
    name, taste, looks = cell
    items, raters = round(DESIGNS[name][0] * (WITH_LOOKS if looks else 1)), DESIGNS[name][1]
    random, found = np.random.default_rng([items, int(10 * taste)]), []
    for people, count in ((Scorers(taste), runs), (Scorers(taste, DIFFERENCE), runs // 2)):
        outcomes = []
        for run in range(count):
            item, rater = dealt(items, raters, 3, 0, run % DEALS)
            rows = as_rows(item, rater, people.answers(item, rater, random))
            one = with_looks(in_time(rows, random))[0] if looks else verdict(rows)
            covers = one.ci is not None and one.ci[0] <= people.difference <= one.ci[1]
            outcomes.append([one.verdict == "a", one.verdict == "b", covers, (one.paired_t.p or 1) < 0.05])
        found.append(100 * np.mean(outcomes, axis=0))
    null, real = found
    planned = planned_power(people, raters, items=items, stopping="looks" if looks else "fixed")
    head = [name, taste, "five looks" if looks else "fixed"]
    return [*head, null[0] + null[1], null[3], min(null[2], real[2]), real[0], 100 * planned]


def unpaired(runs: int, name: str) -> list[Any]:
    """Equal systems. Each rater and item has a level of its own, and one for each system."""
    (items, raters, per_item, apart), random, found = UNPAIRED[name], np.random.default_rng(0), []
    for run in range(runs):
        item, rater = dealt(items, raters, per_item, 0, run % DEALS)
        shift = {"items": (items, 0), "raters": (0, raters)}[apart]
        both = np.concatenate([item, item + shift[0]]), np.concatenate([rater, rater + shift[1]])
        scores = Scorers(TASTES[1]).scores(*both, random)
        a, b = (
            Scores(scores[n][half], both[0][half], both[1][half])
            for n, half in enumerate(np.split(np.arange(2 * len(item)), 2))
        )
        found.append([(clustered_test(a, b).p or 1) < 0.05, (student_t(a.value, b.value).p or 1) < 0.05])
    return [name, *100 * np.mean(found, axis=0)]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20_000, help="Of equal systems; half as many of unequal.")
    runs = parser.parse_args().runs
    with ProcessPoolExecutor(2) as pool:
        rows = list(pool.map(partial(simulate, runs), product(DESIGNS, TASTES, (False, True))))
        apart = list(pool.map(partial(unpaired, runs), UNPAIRED))
    headers = [
        "design",
        "taste SD",
        "size",
        "false positives",
        "of the paired t",
        "coverage",
        "power",
        "planned",
    ]
    print(tabulate(rows, headers, floatfmt=".1f"))
    print("\n" + tabulate(apart, ["unpaired", "false positives", "of Student's t"], floatfmt=".1f"))


if __name__ == "__main__":
    main()
