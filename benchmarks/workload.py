"""The benchmarks' task: a 600-character post, four responses of 300, three scales and a pick."""

import csv
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from random import Random
from string import ascii_lowercase
from typing import Any
from urllib.parse import urlsplit

from benchmarks.connection import Connection
from tests.local_site import LocalSite

SYSTEMS = ["A", "B", "C", "D"]
RATERS = [f"r{number}" for number in range(32)]
CRITERIA = ["empathy", "relevance", "fluency"]

Answerer = Callable[[Any, Random], Any]


@contextmanager
def running_site() -> Iterator[tuple[LocalSite, str]]:
    """A site with default settings, as `make run` starts it, and its sign-in link."""
    with tempfile.TemporaryDirectory() as folder:
        site = LocalSite(Path(folder))
        link = site.start()
        try:
            yield site, link
        finally:
            site.kill()


def random_texts(items: int, responses: int) -> Iterator[list[str]]:
    """For each item, its post and then its responses."""
    random = Random(items)
    words = ["".join(random.choices(ascii_lowercase, k=random.randint(2, 9))) for _ in range(5000)]

    def text(length: int) -> str:
        return " ".join(random.choices(words, k=length // 4))[:length].rstrip()

    return ([text(600), *(text(300) for _ in range(responses))] for _ in range(items))


def write_texts(path: Path, columns: list[str], texts: Iterable[list[str]]) -> Path:
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["item_id", "context", *columns])
        writer.writerows([number, *row] for number, row in enumerate(texts))
    return path


def write_corpus(path: Path, items: int) -> Path:
    return write_texts(path, ["reference", *SYSTEMS], random_texts(items, 1 + len(SYSTEMS)))


def launch_rating(site: LocalSite, name: str, **design: Any) -> list[str]:
    made = site.launch(name=name, dataset="data", protocol="rating", systems=SYSTEMS, raters=RATERS, **design)
    return list(made["links"].values())


def random_scores(task: Any, random: Random) -> Any:
    scores = [{key: random.randint(1, 5) for key in CRITERIA} for _ in SYSTEMS]
    return {"scores": scores, "best": random.randrange(len(SYSTEMS)), "seconds": 30}


def rate(links: list[str], each: int, answer: Answerer = random_scores) -> list[float]:
    """Every rater answers up to `each` tasks, at once and with no pause. Returns each save's seconds."""
    with ThreadPoolExecutor(len(links)) as pool:
        return [seconds for own in pool.map(lambda link: _rate(link, each, answer), links) for seconds in own]


def _rate(link: str, limit: int, answer: Answerer) -> list[float]:
    random, times = Random(link), list[float]()
    with closing(RaterApi(link)) as api:
        task = api.open_task()
        while task and len(times) < limit:
            body, start = answer(task, random), time.perf_counter()
            task = api.answer(task, body)
            times.append(time.perf_counter() - start)
    return times


class RaterApi(Connection):
    """The requests of our rating page."""

    def __init__(self, link: str) -> None:
        super().__init__(link)
        self.headers["Authorization"] = f"Bearer {urlsplit(link).path.split('/')[2]}"

    def open_task(self, query: str = "") -> Any:
        return self.json("GET", f"/api/v1/task/{query}")["task"]

    def answer(self, task: Any, body: Any) -> Any:
        """Returns the next task."""
        return self.json("PUT", f"/api/v1/task/{task['id']}/", body)["task"]
