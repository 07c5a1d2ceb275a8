"""How long raters wait for a save while a researcher's heavy work runs."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count
from random import Random
from threading import Event
from typing import Any

import numpy as np

from benchmarks.filled_site import FilledSite
from benchmarks.workload import RaterApi, launch_rating, random_scores, write_corpus
from tests.local_site import Researcher

THINKING = 0.5  # seconds on average; 32 such raters send as much as 1,900 who take half a minute
SECONDS = 15  # at least, for each kind of work


def _waits(link: str, seed: str, stop: Event) -> list[float]:
    random, waits = Random(link + seed), []
    with closing(RaterApi(link)) as api:
        task = api.open_task()
        while task and not stop.wait(random.expovariate(1 / THINKING)):
            start = time.perf_counter()
            task = api.answer(task, random_scores(task, random))
            waits.append(1000 * (time.perf_counter() - start))
    return waits


def slowdowns(made: FilledSite, researcher: Researcher) -> dict[str, float]:
    """The 95th percentile in milliseconds, by what went on meanwhile."""
    site, names = made.site, map("more{}".format, count())
    links, upload = launch_rating(site, "live"), write_corpus(site.folder / "more.csv", 3000)

    def fetch(path: str) -> None:
        """Without unpacking it, which would hold up this process's raters."""
        with researcher.session.get(researcher.base + path, stream=True) as reply:
            reply.raise_for_status()
            reply.raw.read()

    def import_file() -> None:
        with upload.open("rb") as file:
            sent = researcher.session.post(
                f"{researcher.base}/api/v1/datasets/", {"name": next(names)}, files={"files": file}
            )
        sent.raise_for_status()

    def generate() -> None:
        run: Any = {"method": "zero-shot", "system": next(names), "selection": {"items": 32}}
        job = researcher.session.post(f"{researcher.base}/api/v1/datasets/1/generate/", json=run).json()
        while job["state"] in ("queued", "running"):
            time.sleep(1)
            job = researcher.session.get(f"{researcher.base}/api/v1/jobs/{job['id']}/").json()
        if job["state"] != "done":
            raise RuntimeError(job["error"])

    study = researcher.session.get(f"{researcher.base}/api/v1/studies/?name=live").json()["results"][0]["id"]
    work: dict[str, Callable[[], object]] = {
        "nothing": lambda: time.sleep(1),
        "the results page, again and again": lambda: fetch(f"/studies/{study}/results/"),
        "imports": import_file,
        "exports": lambda: fetch("/datasets/1/export/"),
        "the command score": lambda: site.run("score", "--dataset", "data", "--seed", next(names)[4:]),
        "a language model on the worker": generate,
    }
    found = {}
    for name, step in work.items():
        with ThreadPoolExecutor(len(links)) as pool:
            stop, end = Event(), time.monotonic() + SECONDS
            raters = [pool.submit(_waits, link, name, stop) for link in links]
            try:
                while time.monotonic() < end:
                    step()
            finally:
                stop.set()
        found[name] = float(np.percentile([wait for rater in raters for wait in rater.result()], 95))
    return found
