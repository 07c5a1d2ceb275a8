"""This site beside Pearmut, Potato and Label Studio, in one table. docs/performance.md has the method."""

import os
import sys
import tempfile
from argparse import ArgumentParser
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median
from typing import NamedTuple

from tabulate import tabulate

from benchmarks import alpha, in_browser
from benchmarks.rater_cycle import Team
from benchmarks.tools.base import Peer, Tool
from benchmarks.tools.label_studio import LabelStudio
from benchmarks.tools.ours import Ours
from benchmarks.tools.pearmut import Pearmut
from benchmarks.tools.potato import Potato
from benchmarks.workload import RATERS

PEERS: dict[str, type[Peer]] = {"pearmut": Pearmut, "potato": Potato, "label-studio": LabelStudio}
SMALL, LARGE, HUGE = 1_000, 20_000, 200_000
LIST = 90  # a rater's answers over all repeats; 1,000 items give each rater 93
FLAT = 0.8  # a quarter more CPU than at the smallest size still counts as flat
OUR_SMALL, LOOP = f"Ours at {SMALL:,}", "krippendorff"

Tools = Sequence[type[Tool]]


class Work(NamedTuple):
    """A row of the table. Its ratio says how many times better we are than `against`."""

    name: str
    against: str
    target: float | None
    more_is_better: bool = False


Figures = Iterator[tuple[Work, str, float]]  # one repeat's, for the tool so named


@contextmanager
def installations() -> Iterator[Callable[[type[Tool], int], Tool]]:
    with ExitStack() as cleanup:
        yield lambda kind, items: kind(
            Path(cleanup.enter_context(tempfile.TemporaryDirectory())), items, cleanup
        )


def started(tool: Tool) -> Tool:
    tool.start()
    return tool


def cycles(tools: Tools, repeats: int) -> Figures:
    for items, target, answers in ((SMALL, 2, LIST), (LARGE, 8, LIST // 2)):
        cpu = Work(f"CPU per cycle, {items:,} items, ms", Pearmut.name, target)
        rate = Work(f"Cycles per second, {items:,} items", Pearmut.name, 2, more_is_better=True)
        p95 = Work(f"Their p95, {items:,} items, ms", Pearmut.name, 1)
        with installations() as new:
            teams = [Team(started(new(kind, items)), answers // repeats) for kind in tools]
            for team in teams * repeats:
                for work, figure in zip((cpu, rate, p95), team.measure(), strict=True):
                    yield work, team.tool.name, figure
            for team in teams:
                team.verify()


def flatness(tools: Tools, repeats: int) -> Figures:
    with installations() as new:
        huge, each = started(new(Ours, HUGE)), LIST // repeats
        assert isinstance(huge, Ours)
        for done in (0, 0.95):
            work = Work(f"CPU per cycle, {HUGE:,} items, {done:.0%} done, ms", OUR_SMALL, FLAT)
            huge.answer_most(done)
            teams = {OUR_SMALL: Team(started(new(Ours, SMALL)), each), Ours.name: Team(huge, each)}
            for name in list(teams) * repeats:
                yield work, name, teams[name].measure().cpu
            for team in teams.values():
                team.verify()


def browser(tools: Tools, repeats: int) -> Figures:
    weight = Work("First rating page, kB", Pearmut.name, 4)
    wait = Work(f"Submit to next item, {in_browser.DELAY} ms of delay, ms", Pearmut.name, 2)
    with installations() as new, in_browser.chromium() as chromium:
        running = [started(new(kind, SMALL)) for kind in tools]
        for rater in RATERS[:repeats]:
            for tool in running:
                visit = in_browser.visit(chromium, tool, rater)
                yield from ((weight, tool.name, visit.kilobytes), (wait, tool.name, visit.wait))
        for tool in running:
            in_browser.verify_visits(tool, RATERS[:repeats])


def imports(tools: Tools, repeats: int) -> Figures:
    works = (
        Work(f"Import {LARGE:,} items, s", LabelStudio.name, 2),
        Work("The same import", Pearmut.name, None),
    )
    for kind in list(tools) * repeats:
        with installations() as new:
            if seconds := new(kind, LARGE).time_import():
                yield from ((work, kind.name, seconds) for work in works)


def agreement(tools: Tools, repeats: int) -> Figures:
    work = Work(f"Alpha and its interval, {alpha.RATINGS:,} ratings, s", LOOP, 20)
    for _ in range(repeats):
        ours, loop = alpha.time_both(alpha.simulated_ratings())
        yield from ((work, Ours.name, ours), (work, LOOP, loop))


ROWS = {"cycles": cycles, "flat": flatness, "browser": browser, "import": imports, "alpha": agreement}


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f}"


def table(measured: Mapping[Work, Mapping[str, list[float]]], names: Sequence[str]) -> str:
    rows = []
    for work, repeats in measured.items():
        medians = {name: median(figures) for name, figures in repeats.items()}
        row = [work.name, *(_number(medians.get(name)) for name in names)]
        if (theirs := medians.get(work.against)) is not None:
            ratio = (theirs / medians[Ours.name]) ** (-1 if work.more_is_better else 1)
            row += [work.against + f": {_number(theirs)}" * (work.against not in names), _number(ratio)]
            if work.target:
                row += [f"{work.target:g}", "yes" if ratio >= work.target else "NO"]
        rows.append(row)
    headers = ["Work", *names, "Against", "Ratio", "Target", "Met"]
    rows = [row + [""] * (len(headers) - len(row)) for row in rows]
    return tabulate(rows, headers, "github", disable_numparse=True)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS))
    parser.add_argument(
        "--peers", nargs="*", choices=PEERS, default=list(PEERS), help="Alone, it means none."
    )
    parser.add_argument("--repeats", type=int, choices=range(1, 10), default=3, metavar="1-9")
    given = parser.parse_args()
    peers = [PEERS[name] for name in dict.fromkeys(given.peers)]
    for peer in peers:
        peer.install()
    tools: Tools = [Ours, *peers]
    measured: dict[Work, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for row in given.rows:
        for work, name, figure in ROWS[row](tools, given.repeats):
            measured[work][name].append(figure)
            print(f"{work.name}: {name} {_number(figure)} (load {os.getloadavg()[0]:.1f})", file=sys.stderr)
    print(table(measured, [tool.name for tool in tools]))


if __name__ == "__main__":
    main()
