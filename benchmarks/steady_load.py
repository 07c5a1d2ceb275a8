"""Raters who work through any fault as their page does, and remember what was acknowledged."""

import itertools
import threading
import time
from collections import Counter
from random import Random
from typing import Any, NamedTuple

import orjson
import requests

from benchmarks.workload import SYSTEMS, random_scores, write_corpus
from tests.local_site import LocalSite, wait_for

TIMEOUT, RETRY_SECONDS = 15, 0.25
REVISED = 0.2  # the share of answers that are changed at once
SEATS = 8  # of an item, in each of the two studies
# Every stored revision as its rater sent it; then the seats, and the current answers, that do not add up.
AUDIT = """
import json
from django.db.models import Count, F, Max
from annotation.models import Assignment, Judgment, Unit
from annotation.protocols import get_protocol
from annotation.protocols.base import Screen
rows, stored = Judgment.objects.values_list("seconds", "revision", "assignment__shown", "answer"), []
for seconds, revision, shown, answer in rows.iterator():
    scores = get_protocol("rating").as_body(Screen("", shown, {}), answer)["scores"]
    stored.append([int(seconds), revision, [one["empathy"] for one in scores]])
units = Unit.objects.annotate(taken=Count("assignments__seat"))
seats = sum(unit.taken + unit.free_seats != len(unit.orders) for unit in units)
latest = Assignment.objects.annotate(latest=Max("judgments__revision", default=0))
print(json.dumps([stored, seats + latest.exclude(latest=F("revision")).count()]))
"""


class Saved(NamedTuple):
    serial: int  # it travels as the answer's `seconds`
    revision: int
    scores: tuple[int, ...]  # for empathy, in the order shown


def stored_in(site: LocalSite) -> tuple[Counter[Saved], int]:
    rows, miscounted = orjson.loads(site.run("shell", "-v", "0", "-c", AUDIT).stdout)
    return Counter(Saved(serial, revision, tuple(scores)) for serial, revision, scores in rows), miscounted


class Load:
    """Half of the raters have a list. The others come through a crowd link, and anew after ten tasks."""

    def __init__(self, site: LocalSite, raters: int, items: int, pause: float) -> None:
        self.site, self.pause, self.serials = site, pause, itertools.count(1)
        site.run("import_data", write_corpus(site.folder / "data.csv", items), "--dataset", "data")
        design = {"dataset": "data", "protocol": "rating", "systems": SYSTEMS}
        names = [f"r{number}" for number in range(raters // 2)]
        links = site.launch(name="named", raters=names, raters_per_item=min(SEATS, len(names)), **design)[
            "links"
        ]
        crowd = {"completion_code": "C0DE", "tasks_per_rater": 10}
        entry = site.launch(name="crowd", crowd=crowd, raters_per_item=SEATS, **design)["crowd_link"]
        self.threads = [
            threading.Thread(target=self._rater, args=[link], daemon=True)
            for link in [*links.values(), *[entry] * len(names)]
        ]
        self.stopping = threading.Event()
        self.saved: list[Saved] = []
        self.waits: list[float] = []  # seconds, for each request that got through
        self.failures: list[str] = []  # of requests that were then sent again
        self.refusals: list[str] = []  # after which a page would have given an answer up
        self.waiting: dict[int, float] = {}  # by thread: since when

    def start(self) -> None:
        for thread in self.threads:
            thread.start()
        self.catch_up()

    def catch_up(self) -> None:
        """Until every request from before now has got through, and new answers have."""
        now, count = time.monotonic(), len(self.saved) + len(self.threads)
        wait_for(
            lambda: (
                self.refusals
                or (len(self.saved) >= count and all(since > now for since in self.waiting.copy().values()))
            )
        )
        if self.refusals:
            raise RuntimeError(self.refusals[0])

    def stop(self) -> None:
        self.stopping.set()
        for thread in self.threads:
            thread.join()

    def send(self, session: requests.Session, method: str, url: str, **more: Any) -> requests.Response:
        self.waiting[thread := threading.get_ident()] = time.monotonic()
        while True:
            try:
                response = session.request(method, url, timeout=TIMEOUT, **more)
                if response.status_code < 500:
                    break
                self.failures.append(str(response.status_code))
            except requests.RequestException:
                self.failures.append("no reply")
            time.sleep(RETRY_SECONDS)
        self.waits.append(time.monotonic() - self.waiting.pop(thread))
        if not response.ok:
            self.refusals.append(f"{method}: {response.status_code} {response.text[:300]}")
            response.raise_for_status()
        return response

    def _rater(self, link: str) -> None:
        random, api = Random(next(self.serials)), f"{self.site.url}/api/v1/task/"
        with requests.Session() as session:
            while not self.stopping.is_set():
                own = self.send(session, "GET", link, params={"PROLIFIC_PID": f"p{next(self.serials)}"}).url
                if "/r/" not in own:
                    return  # the study is full
                session.headers["Authorization"] = f"Bearer {own.split('/')[4]}"
                task = self.send(session, "GET", api).json()["task"]
                while task and not self.stopping.wait(random.uniform(0, 2 * self.pause)):
                    for revision in range(1 + (random.random() < REVISED)):
                        following = self._answer(session, f"{api}{task['id']}/", revision, random)
                    task = following
                if "/r/" in link:
                    return

    def _answer(self, session: requests.Session, url: str, revision: int, random: Random) -> Any:
        body = random_scores(None, random) | {"seconds": next(self.serials), "revision": revision}
        reply = self.send(session, "PUT", url, json=body)
        scores = tuple(one["empathy"] for one in body["scores"])
        self.saved.append(Saved(body["seconds"], int(reply.headers["Answer-Revision"]), scores))
        return reply.json()["task"]

    def audit(self) -> dict[str, int]:
        """Compares what was acknowledged with what is stored, once the raters have stopped."""
        stored, miscounted = stored_in(self.site)
        lost, doubled = Counter(self.saved) - stored, stored - Counter(self.saved)
        return {
            "acknowledged": len(self.saved),
            "lost": lost.total(),
            "doubled": doubled.total(),
            "miscounted": miscounted,
        }
