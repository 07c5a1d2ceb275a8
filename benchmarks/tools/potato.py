"""Potato under gunicorn, as its containers run it. It keeps its state in memory, so it gets one process."""

import re
import time
from collections.abc import Iterator
from random import Random

import orjson
from playwright.sync_api import Page

from benchmarks.connection import Connection
from benchmarks.tools.base import CLICKED, RATERS_PER_ITEM, Peer, Rating, random_ratings
from benchmarks.workload import CRITERIA, SYSTEMS

SCALE = [str(score) for score in range(1, 6)]
CONFIG = {
    "annotation_task_name": "study",
    "task_dir": ".",
    "output_annotation_dir": "answers",
    "data_files": ["data.jsonl"],
    "item_properties": {"id_key": "id", "text_key": "text"},
    "user_config": {"allow_all_users": True},
    "require_password": False,
    "secret_key": "for a benchmark on loopback",
    "num_annotators_per_item": RATERS_PER_ITEM,
    "max_annotations_per_user": -1,  # one item at a time; by default a new rater is dealt the whole corpus
    "instance_display": {
        "fields": [{"key": key, "type": "text", "label": key} for key in ("text", *SYSTEMS)]
    },
    "annotation_schemes": [
        *(
            {
                "annotation_type": "multirate",
                "name": key,
                "description": key,
                "options": CRITERIA,
                "labels": SCALE,
            }
            for key in SYSTEMS
        ),
        {"annotation_type": "radio", "name": "best", "description": "Most supportive", "labels": SYSTEMS},
    ],
}
ITEM_INPUT = re.compile(rb'<input[^>]*id="instance_id"[^>]*value="(\d+)"')


class Potato(Peer):
    name = "Potato"
    slow = True
    requirements = ["potato-annotation==2.12.1", "gunicorn"]
    ready_path = "/"
    post_selector = "[data-field-key=text]"
    submit_selector = "#next-btn"

    def time_import(self) -> None:
        """It reads its data file at every start."""

    def start(self) -> None:
        keys = ["id", "text", *SYSTEMS]
        lines = (dict(zip(keys, (str(n), *texts), strict=True)) for n, texts in enumerate(self.texts))
        (self.folder / "data.jsonl").write_bytes(b"\n".join(map(orjson.dumps, lines)))
        (self.folder / "config.yaml").write_bytes(orjson.dumps(CONFIG))
        app = "potato.flask_server:create_app('config.yaml')"
        self.serve("gunicorn", app, "--bind", self.address, "--timeout", 120)

    def _sign_in(self, rater: str) -> Connection:
        (connection := self.connect(self.url)).form("/auth", email=rater, **{"pass": ""})
        return connection

    def cycles(self, rater: str) -> Iterator[list[Rating]]:
        """Without the 25 or so tracking and look-up requests that its page sends for each item."""
        connection, random = self._sign_in(rater), Random(rater)
        item = _item_on_page(connection)
        while True:
            ratings = random_ratings(rater, self.texts[int(item)][1:], random)
            labels: dict[str, str] = {}
            for system, rating in zip(SYSTEMS, ratings, strict=True):
                labels |= {f"{system}:{key}": str(n) for key, n in zip(CRITERIA, rating.scores, strict=True)}
                labels |= {f"best:{system}": system} if rating.best else {}
            body = {"instance_id": item, "annotations": labels, "cleared_schemas": [], "span_annotations": []}
            timing = {"client_timestamp": time.strftime("%FT%TZ", time.gmtime()), "response_time_seconds": 30}
            if (reply := connection.json("POST", "/updateinstance", body | timing))["status"] == "error":
                raise RuntimeError(reply)
            connection.send("POST", "/annotate", {"action": "next_instance", "instance_id": item})
            item = _item_on_page(connection)
            yield ratings

    def stored(self) -> Iterator[Rating]:
        self.run("python", "-m", "potato.export", "-c", "config.yaml", "-f", "jsonl", "-o", "export")
        for row in map(
            orjson.loads, (self.folder / "export" / "annotations.jsonl").read_bytes().splitlines()
        ):
            for system, text in zip(SYSTEMS, self.texts[int(row["instance_id"])][1:], strict=True):
                scores = tuple(int(row["labels"][system][key]) for key in CRITERIA)
                yield Rating(row["user_id"], text, scores, system in row["labels"]["best"])

    def enter(self, rater: str) -> tuple[str, dict[str, str]]:
        return f"{self.url}/annotate", self._sign_in(rater).cookies

    def fill(self, page: Page) -> None:
        for button in page.locator(f"input[type=radio][value='{CLICKED}']").all():
            button.dispatch_event("click")
        page.locator(f"input[type=radio][value='{SYSTEMS[0]}']").dispatch_event("click")


def _item_on_page(connection: Connection) -> str:
    if not (found := ITEM_INPUT.search(connection.send("GET", "/annotate"))):
        raise RuntimeError("Potato showed no item.")
    return found[1].decode()
