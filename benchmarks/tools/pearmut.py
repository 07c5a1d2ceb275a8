"""Pearmut at its fastest: fixed lists, uvloop and httptools, and no access log. It does not sync to disk."""

import time
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import Any

import orjson
from playwright.sync_api import Page

from benchmarks.tools.base import CLICKED, RATERS_PER_ITEM, Peer, Rating, random_ratings
from benchmarks.workload import CRITERIA, RATERS, SYSTEMS

SLIDERS = [*CRITERIA, "best"]


class Pearmut(Peer):
    name = "Pearmut"
    requirements = ["pearmut==1.1.6", "uvloop", "httptools"]
    ready_path = "/annotate"
    post_selector = "#output_div .output_src"
    submit_selector = "#button_next"

    def _documents(self) -> list[Any]:
        return [
            [{"item_id": str(number), "src": post, "tgt": dict(zip(SYSTEMS, responses, strict=True))}]
            for number, (post, *responses) in enumerate(self.texts)
        ]

    def _campaign(self, assignment: str, data: Any) -> Path:
        sliders = [{"name": name, "min": 1, "max": 5, "step": 1} for name in CRITERIA]
        sliders.append({"name": "best", "min": 0, "max": 1, "step": 1})
        info = {"assignment": assignment, "protocol": "DA", "users": RATERS, "sliders": sliders}
        path = self.folder / "campaign.json"
        path.write_bytes(orjson.dumps({"campaign_id": "study", "info": info, "data": data}))
        return path

    def time_import(self) -> float:
        """As a shared pool, which holds each item once and so imports faster than fixed lists."""
        path, start = self._campaign("single-stream", self._documents()), time.perf_counter()
        self.run("pearmut", "add", path)
        seconds = time.perf_counter() - start
        imported = orjson.loads((self.folder / "data" / "campaigns" / "study.json").read_bytes())
        assert len(imported["data"]) == len(self.texts)
        return seconds

    def start(self) -> None:
        seats = [document for document in self._documents() for _ in range(RATERS_PER_ITEM)]
        lists = [seats[rater :: len(RATERS)] for rater in range(len(RATERS))]
        self.run("pearmut", "add", self._campaign("task-based", lists))
        # Its own `run` command serves this same app, but always on every interface.
        self.serve(
            "uvicorn", "pearmut.app:app", "--host", "127.0.0.1", "--port", self.port, "--no-access-log"
        )

    def cycles(self, rater: str) -> Iterator[list[Rating]]:
        connection, random = self.connect(self.url), Random(rater)
        who = {"campaign_id": "study", "user_id": rater}
        item = connection.json("POST", "/get-next-item", who)
        while True:
            shown, now = item["payload"][0]["tgt"], time.time()
            ratings = random_ratings(rater, list(shown.values()), random)
            annotation: dict[str, Any] = {}
            actions = [{"time": now, "action": "load"}]
            for system, rating in zip(shown, ratings, strict=True):
                sliders = dict(zip(SLIDERS, (*rating.scores, int(rating.best)), strict=True))
                annotation[system] = {"score": None, "sliders": sliders, "error_spans": [], "textfield": None}
                actions += [
                    {"time": now, "action": name, "index": 0, "model": system, "value": value}
                    for name, value in sliders.items()
                ]
            actions.append({"time": now, "action": "submit"})
            payload = {"annotation": [annotation], "actions": actions, "item": item["payload"]}
            connection.send(
                "POST", "/log-response", who | {"item_i": item["info"]["item_i"], "payload": payload}
            )
            item = connection.json("POST", "/get-next-item", who)
            yield ratings

    def stored(self) -> Iterator[Rating]:
        for record in self.connect(self.url).json("GET", "/download-annotations?campaign_id=study")["study"]:
            for system, given in record["annotation"][0].items():
                *scores, best = (given["sliders"][name] for name in SLIDERS)
                yield Rating(record["user_id"], record["item"][0]["tgt"][system], tuple(scores), bool(best))

    def enter(self, rater: str) -> tuple[str, dict[str, str]]:
        return f"{self.url}/annotate?campaign_id=study&user_id={rater}", {}

    def fill(self, page: Page) -> None:
        values = [
            value for place in range(len(SYSTEMS)) for value in (*[CLICKED] * len(CRITERIA), int(not place))
        ]
        for slider, value in zip(page.locator("#output_div input[data-slider]").all(), values, strict=True):
            slider.fill(str(value))
