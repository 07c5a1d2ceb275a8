"""Wall times."""

import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from statistics import median
from typing import Any

from tabulate import tabulate


def timed(work: Callable[[], Any], repeats: int) -> tuple[float, Any]:
    """The median seconds, and the last result."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    print(f"  {median(seconds):.2f} s", file=sys.stderr)
    return median(seconds), result


class Stopwatch:
    """Wall times by name, one per size."""

    def __init__(self) -> None:
        self.seconds: dict[str, list[float]] = defaultdict(list)

    @contextmanager
    def timing(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[name].append(time.perf_counter() - start)

    def table(self, sizes: tuple[int, ...]) -> str:
        headers = ["seconds", *(f"{size:,} posts" for size in sizes)]
        return tabulate([[name, *times] for name, times in self.seconds.items()], headers, floatfmt=".2f")
