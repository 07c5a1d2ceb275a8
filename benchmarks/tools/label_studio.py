"""Label Studio Community under gunicorn, on SQLite in WAL mode, with all that calls home switched off."""

import shutil
import sqlite3
import time
import uuid
from collections.abc import Iterator
from contextlib import closing
from random import Random
from typing import Any

import orjson
from playwright.sync_api import Page

from benchmarks.connection import Connection
from benchmarks.tools.base import CLICKED, RATERS_PER_ITEM, Peer, Rating, random_ratings
from benchmarks.workload import CRITERIA, SYSTEMS

OFFLINE = {
    "COLLECT_ANALYTICS": "false",
    "LATEST_VERSION_CHECK": "false",
    "FEATURE_FLAGS_OFFLINE": "true",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
}
TIPS = "*/heidi-tips*"  # its server would fetch a remote file for this, and no setting stops that
LAYOUT = "".join(
    [
        '<View><Text name="post" value="$post"/>',
        *(
            f'<Text name="{system}" value="${system}"/>'
            + "".join(f'<Rating name="{system}_{key}" toName="{system}" maxRating="5"/>' for key in CRITERIA)
            for system in SYSTEMS
        ),
        '<Choices name="best" toName="post" choice="single">',
        *(f'<Choice value="{system}"/>' for system in SYSTEMS),
        "</Choices></View>",
    ]
)


class LabelStudio(Peer):
    name = "Label Studio"
    slow = True
    requirements = ["label-studio==1.23.2", "gunicorn"]
    python = "3.12"  # its settings do not load on 3.14
    ready_path = "/health"
    post_selector = ".lsf-htx-richtext"
    submit_selector = "button[name=submit]"

    def _serve_empty_project(self, workers: int) -> None:
        (package,) = self.environment().glob("lib/*/site-packages/label_studio")
        data, migrated = self.folder / "data", self.environment() / "migrated"
        self.env |= OFFLINE | {
            "LABEL_STUDIO_BASE_DATA_DIR": str(data),
            "DJANGO_SETTINGS_MODULE": "label_studio.core.settings.label_studio",
            "PYTHONPATH": str(package),
        }
        if migrated.exists():
            shutil.copytree(migrated, data)
        else:  # it takes half a minute, so the result is kept
            self.run("django-admin", "migrate")
            with closing(sqlite3.connect(data / "label_studio.sqlite3")) as database:
                database.execute("PRAGMA journal_mode=WAL")
            shutil.copytree(data, migrated)
        options = ["--bind", self.address, "--workers", workers, "--preload", "--timeout", 120]
        self.serve("gunicorn", "core.wsgi:application", *options)
        self.names: dict[int, str] = {}
        self.owner = self._sign_up("owner")
        self.project = self._new_project()

    def _sign_up(self, name: str) -> Connection:
        (connection := self.connect(self.url)).send("GET", "/user/signup/")
        account = {"email": f"{name}@example.org", "password": "for a benchmark on loopback"}
        connection.form("/user/signup/", csrfmiddlewaretoken=connection.cookies["csrftoken"], **account)
        self.names[connection.json("GET", "/api/current-user/whoami")["id"]] = name
        return connection

    def _new_project(self) -> int:
        settings = {"title": "study", "label_config": LAYOUT, "maximum_annotations": RATERS_PER_ITEM}
        return int(self.owner.json("POST", "/api/projects/", settings)["id"])

    def _import(self, project: int, texts: list[list[str]]) -> float:
        tasks = orjson.Fragment(
            orjson.dumps([{"data": dict(zip(["post", *SYSTEMS], row, strict=True))} for row in texts])
        )
        start = time.perf_counter()
        imported = self.owner.json("POST", f"/api/projects/{project}/import", tasks)
        assert imported["task_count"] == len(texts)
        return time.perf_counter() - start

    def time_import(self) -> float:
        """One request to a running server, which an import of ten items has warmed up."""
        self._serve_empty_project(workers=1)
        self._import(self._new_project(), self.texts[:10])
        return self._import(self.project, self.texts)

    def start(self) -> None:
        self._serve_empty_project(workers=2)
        self._import(self.project, self.texts)
        filters = {"conjunction": "and", "items": []}
        tab = {"title": "All", "type": "list", "target": "tasks", "ordering": [], "filters": filters}
        body = {"project": self.project, "data": tab}
        self.tab = self.owner.json("POST", f"/api/dm/views?project={self.project}", body)["id"]

    def cycles(self, rater: str) -> Iterator[list[Rating]]:
        """From the queue behind "Label All Tasks". A filtered one would ignore the cap on raters."""
        connection, random, project = self._sign_up(rater), Random(rater), self.project

        def next_task() -> Any:
            path = f"/api/dm/actions?id=next_task&tabID={self.tab}&project={project}"
            return connection.json("POST", path, {"project": str(project)})

        task = next_task()
        while True:
            ratings = random_ratings(rater, [task["data"][system] for system in SYSTEMS], random)
            result = []
            for system, rating in zip(SYSTEMS, ratings, strict=True):
                for key, score in zip(CRITERIA, rating.scores, strict=True):
                    result.append(_entry(f"{system}_{key}", system, "rating", score))
                if rating.best:
                    result.append(_entry("best", "post", "choices", [system]))
            unique = task.get("unique_lock_id") or str(uuid.uuid4())
            body = {"result": result, "lead_time": 30, "draft_id": 0, "unique_id": unique, "project": project}
            connection.send("POST", f"/api/tasks/{task['id']}/annotations?project={project}", body)
            task = next_task()
            yield ratings

    def stored(self) -> Iterator[Rating]:
        for task in self.owner.json("GET", f"/api/projects/{self.project}/export?exportType=JSON"):
            for annotation in task["annotations"]:
                given = {one["from_name"]: one["value"][one["type"]] for one in annotation["result"]}
                for system in SYSTEMS:
                    scores = tuple(given[f"{system}_{key}"] for key in CRITERIA)
                    rater = self.names[annotation["completed_by"]]
                    yield Rating(rater, task["data"][system], scores, given["best"] == [system])

    def enter(self, rater: str) -> tuple[str, dict[str, str]]:
        return f"{self.url}/projects/{self.project}/data?tab={self.tab}&labeling=1", self._sign_up(
            rater
        ).cookies

    def fill(self, page: Page) -> None:
        for star in page.locator(f".ant-rate [aria-posinset='{CLICKED}']").all():
            star.click()
        page.locator(f"input[name='{SYSTEMS[0]}']").click()


def _entry(name: str, target: str, kind: str, value: Any) -> dict[str, Any]:
    place = {"id": uuid.uuid4().hex[:10], "from_name": name, "to_name": target}
    return place | {"type": kind, "origin": "manual", "value": {kind: value}}
