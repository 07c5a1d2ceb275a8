"""1,000 crowd raters on PostgreSQL and two web processes: at a person's pace, ten times it, and flat out."""

import re
import resource
import tempfile
import time
from argparse import ArgumentParser
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from http.client import HTTPException
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import psutil
from tabulate import tabulate

from benchmarks.connection import Connection
from benchmarks.rater_cycle import cpu_seconds, wait_until_idle
from benchmarks.services import running_services
from benchmarks.tools.base import Rating, corpus, random_ratings, require_stored
from benchmarks.tools.ours import answer_body, exported_ratings
from benchmarks.workload import SYSTEMS, RaterApi, write_texts
from tests.local_site import LocalSite

TASKS, ITEMS = 60, 20_000  # three seats an item make exactly 1,000 lists
THINKING, SPREAD = 30, 0.5  # seconds on a task: the mean of a log-normal, and its sigma
DRAFTS = 3  # for each task; the page sends one whenever the rater pauses for 1.5 s
ARRIVING = 60  # seconds over which everyone arrives
STATIC_FILE = re.compile(r'"(/static/[^"]+)"')


class Phase:
    """The waits and failures of a stretch of time."""

    def __init__(self, seconds: float, thinking: float) -> None:
        self.end, self.thinking = time.monotonic() + seconds, thinking
        self.waits: dict[str, list[float]] = defaultdict(list)
        self.errors: list[str] = []

    @contextmanager
    def request(self, kind: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.waits[kind].append(1000 * (time.perf_counter() - start))

    def pause(self, seconds: float) -> bool:
        """Whether the phase is still on afterwards."""
        time.sleep(max(0, min(seconds, self.end - time.monotonic())))
        return time.monotonic() < self.end


class Person:
    """A simulated rater."""

    def __init__(self, link: str, name: str) -> None:
        self.link, self.name, self.random = link, name, Random(name)
        self.task: Any = None
        self.acknowledged: list[Rating] = []

    def arrive(self, phase: Phase) -> None:
        phase.pause(self.random.uniform(0, ARRIVING))
        with phase.request("arrival"):
            (entry := Connection(self.link)).send("GET", f"{self.link}?PROLIFIC_PID={self.name}")
            entry.close()
            self.api = RaterApi(self.link.split("/c/")[0] + entry.location)
            for path in STATIC_FILE.findall(self.api.send("GET", entry.location).decode()):
                self.api.send("GET", path)
            self.task = self.api.open_task()
        self.work(phase)

    def work(self, phase: Phase) -> None:
        """A phase begins part of the way through a task, so that the raters are not in step."""
        pauses = self.random.randint(1, DRAFTS + 1)
        share = self.random.random()
        while self.task:
            thinking = phase.thinking * self.random.lognormvariate(-(SPREAD**2) / 2, SPREAD)
            ratings = random_ratings(self.name, [one["text"] for one in self.task["responses"]], self.random)
            for remaining in reversed(range(pauses)):
                if not phase.pause(share * thinking / (DRAFTS + 1)):
                    return
                share = 1
                if remaining:
                    with phase.request("draft"):
                        draft = {"revision": 0, "draft": answer_body(ratings)}
                        self.api.send("PUT", f"/api/v1/task/{self.task['id']}/draft/", draft)
            with phase.request("answer"):
                self.task = self.api.answer(self.task, answer_body(ratings))
            self.acknowledged += ratings
            pauses = DRAFTS + 1


Groups = dict[str, Callable[[], list[psutil.Process]]]


def run(
    name: str, phase: Phase, people: list[Person], step: Callable[[Person, Phase], None], groups: Groups
) -> Iterator[list[Any]]:
    """Yields the table's rows. The first also has the errors, and the cores that each group kept busy."""

    def take_part(person: Person) -> None:
        try:
            step(person, phase)
        except (OSError, HTTPException) as error:
            phase.errors.append(re.sub(r"\d{4,}", "N", repr(error)))

    def used() -> list[float]:
        return [*(cpu_seconds(group()) for group in groups.values()), psutil.cpu_times().idle]

    before, start = used(), time.monotonic()
    with ThreadPoolExecutor(len(people)) as pool:
        list(pool.map(take_part, people))
    seconds = time.monotonic() - start
    cores = np.subtract(used(), before) / seconds
    for error, count in Counter(phase.errors).most_common(5):
        print(f"{name}: {count} times {error}")
    for place, (kind, waits) in enumerate(sorted(phase.waits.items())):
        row = [kind, len(waits) / seconds, *np.percentile(waits, [50, 95, 99])]
        yield ["", *row] if place else [name, *row, len(phase.errors), *cores]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--processes", type=int, default=2, help="Web processes.")
    given = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_NOFILE, (4096, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        services = cleanup.enter_context(running_services(folder))
        site = LocalSite(folder, **services.new_database())
        cleanup.callback(site.kill)
        site.run("import_data", write_texts(folder / "data.csv", SYSTEMS, corpus(ITEMS)), "--dataset", "data")
        crowd = {"tasks_per_rater": TASKS, "completion_code": "C0DE"}
        study = site.launch(name="study", dataset="data", protocol="rating", systems=SYSTEMS, crowd=crowd)
        site.start("--processes", str(given.processes))
        wait_until_idle(site.processes)

        database = psutil.Process(services.postgres.pid)
        groups: Groups = {
            "cores: site": site.processes,
            "PostgreSQL": lambda: [database, *database.children()],
            "client": lambda: [psutil.Process()],
        }
        people = [Person(study["crowd_link"], f"simulated{number}") for number in range(1000)]
        rows = list(run("Arriving", Phase(ARRIVING, THINKING), people, Person.arrive, groups))
        rows += run("30 s a task", Phase(60, THINKING), people, Person.work, groups)
        rows += run("3 s a task", Phase(20, THINKING / 10), people, Person.work, groups)
        rows += run("No pause", Phase(15, 0), people, Person.work, groups)
        headers = [
            "1,000 raters",
            "request",
            "a second",
            "median, ms",
            "p95",
            "p99",
            "errors",
            *groups,
            "idle",
        ]
        print(tabulate(rows, headers, "github", floatfmt=["", "", *[".0f"] * 5, *[".2f"] * 4]))
        if "Traceback" in (log := site.log.read_text()):
            raise RuntimeError(log)

        acknowledged = [rating for person in people for rating in person.acknowledged]
        exported = site.export("study", "--platform-ids")
        require_stored("The site", acknowledged, exported_ratings(exported, corpus(ITEMS), "platform_id"))
        print(
            f"\nThe export holds exactly the {len(acknowledged) // len(SYSTEMS):,} answers that were "
            "acknowledged."
        )


if __name__ == "__main__":
    main()
