"""32 raters answer at once with no pause. docs/performance.md has the method."""

import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from statistics import quantiles
from typing import NamedTuple

import psutil

from benchmarks.tools.base import Rating, Tool, require_stored
from benchmarks.workload import RATERS
from tests.local_site import wait_for

SLOW = 2  # answers per rater and repeat, for a slow tool


class Load(NamedTuple):
    cpu: float  # milliseconds per cycle
    rate: float  # cycles per second
    p95: float  # milliseconds


def cpu_seconds(processes: Iterable[psutil.Process]) -> float:
    """User and system time, with that of children that have ended."""
    seconds = 0.0
    for process in processes:
        with suppress(psutil.NoSuchProcess):  # then its parent has counted it, or will
            seconds += sum(process.cpu_times()[:4])
    return seconds


def wait_until_idle(processes: Callable[[], list[psutil.Process]]) -> None:
    """Our worker goes on loading for some seconds after the site answers."""

    def idle() -> bool:
        before = cpu_seconds(processes())
        time.sleep(0.3)
        return cpu_seconds(processes()) - before < 0.025

    wait_for(idle)


class Team:
    """The raters of one tool's study. Signing in and a first answer each are not measured."""

    def __init__(self, tool: Tool, each: int) -> None:
        self.tool, self.each = tool, SLOW if tool.slow else each
        self.raters = [tool.cycles(rater) for rater in RATERS]
        with ThreadPoolExecutor(2) as pool:
            self.acknowledged = [rating for first in pool.map(next, self.raters) for rating in first]
        wait_until_idle(tool.processes)

    def measure(self) -> Load:
        cpu, start = cpu_seconds(self.tool.processes()), time.perf_counter()
        with ThreadPoolExecutor(len(self.raters)) as pool:
            times = [seconds for own in pool.map(self._rate, self.raters) for seconds in own]
        seconds, cpu = time.perf_counter() - start, cpu_seconds(self.tool.processes()) - cpu
        return Load(1000 * cpu / len(times), len(times) / seconds, 1000 * quantiles(times, n=20)[-1])

    def _rate(self, cycles: Iterator[list[Rating]]) -> list[float]:
        times = []
        for _ in range(self.each):
            start = time.perf_counter()
            self.acknowledged.extend(next(cycles))
            times.append(time.perf_counter() - start)
        return times

    def verify(self) -> None:
        require_stored(self.tool.name, self.acknowledged, self.tool.stored())
