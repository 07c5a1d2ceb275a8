"""This site with default settings: blind, and on SQLite with a full sync before each acknowledgement."""

import json
import sqlite3
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from random import Random
from typing import Any

import psutil
from playwright.sync_api import Page

from benchmarks.tools.base import CLICKED, Rating, Tool, random_ratings
from benchmarks.workload import CRITERIA, RATERS, SYSTEMS, RaterApi, write_texts
from tests.local_site import LocalSite

WITH_BYTECODE = {"PYTHONDONTWRITEBYTECODE": ""}  # as the peers have it, whatever the shell says
# `create_study` would first run the pre-launch check, which reads every text.
LAUNCH = f"""
from annotation.models import Dataset
from annotation.studies.drafting import save_draft
from annotation.studies.lifecycle import launch
from annotation.studies.spec import StudySpec

spec = StudySpec(name="study", dataset="data", protocol="rating", systems={SYSTEMS}, raters={RATERS})
launch(study := save_draft(Dataset.objects.get(), spec))
for rater in study.raters.all():
    print(rater.name, rater.get_absolute_url())
"""
FILL = (
    "INSERT INTO annotation_judgment (assignment_id, revision, answer, seconds, created, guidelines, "
    "assisted) SELECT id, 1, answer(shown), 30, datetime(), 1, 0 FROM annotation_assignment",
    "UPDATE annotation_assignment SET revision = 1",
)


def answer_body(ratings: list[Rating]) -> dict[str, Any]:
    scores = [dict(zip(CRITERIA, one.scores, strict=True)) for one in ratings]
    return {"scores": scores, "best": [one.best for one in ratings].index(True), "seconds": 30}


def exported_ratings(rows: list[Any], texts: list[list[str]], rater_column: str) -> Iterator[Rating]:
    scores: dict[tuple[str, str], dict[str, int]] = defaultdict(dict)
    for row in rows:
        text = texts[int(row["item_id"])][1 + SYSTEMS.index(row["system"])]
        scores[row[rater_column], text][row["criterion"]] = row["score"]
    for (rater, text), own in scores.items():
        yield Rating(rater, text, tuple(own[key] for key in CRITERIA), bool(own["most_supportive"]))


class Ours(Tool):
    name = "Ours"
    post_selector = "#stage .turns"
    submit_selector = "#next"

    def __init__(self, folder: Path, items: int, cleanup: ExitStack) -> None:
        super().__init__(folder, items, cleanup)
        self.site = LocalSite(folder, **WITH_BYTECODE)
        self.filled = 0  # answers of each rater that `answer_most` wrote
        cleanup.callback(self.site.kill)

    def time_import(self) -> float:
        path = write_texts(self.folder / "data.csv", SYSTEMS, self.texts)
        self.site.run("sign_in_link")  # the first command makes the tables
        start = time.perf_counter()
        imported = self.site.json("import_data", path, "--dataset", "data")
        seconds = time.perf_counter() - start
        assert imported["responses"] == len(self.texts) * len(SYSTEMS)
        return seconds

    def start(self) -> None:
        self.time_import()
        lines = self.site.run("shell", "--no-imports", "-c", LAUNCH).stdout.splitlines()
        self.links = {rater: self.site.url + path for rater, path in map(str.split, lines)}
        self.site.start()

    def processes(self) -> list[psutil.Process]:
        return self.site.processes()

    def cycles(self, rater: str) -> Iterator[list[Rating]]:
        api, random = self.cleanup.enter_context(closing(RaterApi(self.links[rater]))), Random(rater)
        task = api.open_task()
        while True:
            ratings = random_ratings(rater, [one["text"] for one in task["responses"]], random)
            task = api.answer(task, answer_body(ratings))
            yield ratings

    def answer_most(self, share: float) -> None:
        """SQL writes that share of each rater's answers. Of 200,000 items, sending them takes 12 minutes."""
        with closing(sqlite3.connect(self.folder / "home" / "site.sqlite3")) as database:
            (shortest,) = database.execute("SELECT min(tasks) FROM annotation_rater").fetchone()
            self.filled = int(share * shortest)
            database.create_function("answer", 1, _some_answer)
            with database:
                for statement in FILL:
                    database.execute(f"{statement} WHERE revision = 0 AND number <= ?", [self.filled])
            database.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def stored(self) -> Iterator[Rating]:
        return (
            self._read_back()
            if self.filled
            else exported_ratings(self.site.export("study"), self.texts, "rater")
        )

    def _read_back(self) -> Iterator[Rating]:
        """What follows the filled answers, as a rater who revises gets it: an export would be huge."""
        for rater, link in self.links.items():
            with closing(RaterApi(link)) as api:
                for number in range(self.filled + 1, api.open_task()["number"]):
                    task = api.open_task(f"?number={number}")
                    for place, scores in enumerate(task["answer"]["scores"]):
                        text, best = task["responses"][place]["text"], task["answer"]["best"] == place
                        yield Rating(rater, text, tuple(scores[key] for key in CRITERIA), best)

    def enter(self, rater: str) -> tuple[str, dict[str, str]]:
        return self.links[rater], {}

    def prepare_page(self, page: Page) -> None:
        page.get_by_role("button", name="Got it").click()

    def fill(self, page: Page) -> None:
        for key in str(CLICKED) * len(SYSTEMS) * len(CRITERIA) + "1":
            page.keyboard.press(key)


def _some_answer(shown: str) -> str:
    responses: list[Any] = json.loads(shown)
    return json.dumps({"scores": dict.fromkeys(responses, dict.fromkeys(CRITERIA, 3)), "best": responses[0]})
