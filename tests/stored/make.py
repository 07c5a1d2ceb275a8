"""Stores a small site as a release leaves it. Every rater in it is simulated.

In a checkout of that release:  PYTHONPATH=. .venv/bin/python tests/stored/make.py tests/stored/VERSION
"""

import json
import os
import socket
import sqlite3
import sys
import tempfile
import zipfile
from contextlib import closing
from pathlib import Path

import django
import requests

from tests.local_site import LocalSite

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()

from tests.crowds import attentive  # noqa: E402
from tests.factories import answer_for, corpus_rows, write_csv  # noqa: E402
from tests.services.clients import Rater  # noqa: E402

EXPORTS = [
    "--dataset data",
    "ab",
    "ab --all",
    "rating --all --platform-ids",
    "rating --raters",
    "cause",
    "cause --gold",
]
AFTERWARDS = """
from annotation.causes.consensus import accept
from annotation.causes.rounds import close_round
from annotation.raters.seats import exclude
from annotation.studies.lifecycle import close
Rater.objects.update(simulated=True)
exclude(Rater.objects.get(study__name="ab", name="simulated-3"), "An example of an exclusion.")
close_round(Study.objects.get(name="cause"), 1)
accept(Round.objects.get(), "unanimous", "owner")
close(Study.objects.get(name="rating"))
for line in LogLine.objects.all():
    LogLine.objects.filter(pk=line.pk).update(text=line.text.replace({host!r}, "a worker"))
"""


def answer(link, protocol, most=100):
    rater = Rater(link)
    while most and (task := rater.task()):
        rater.put(task, attentive(protocol, task) | {"seconds": 10 + task["number"]}).raise_for_status()
        most -= 1
    return rater


def fill(site):
    rows = corpus_rows(5)
    rows[1][1] = 'So tired 😞. My dog died.\nIt was "sudden", on Sunday.'
    site.run("import_data", write_csv(site.folder / "data.csv", rows), "--dataset", "data")
    site.start("--no-worker")
    common, names = {"dataset": "data", "systems": ["sysA", "sysB"]}, [f"simulated-{n}" for n in (1, 2, 3)]
    links = site.launch(name="ab", protocol="ab", raters=names, **common)["links"]
    first, *_ = [answer(links[name], "ab", most) for name, most in zip(names, (5, 2, 5), strict=True)]
    task = requests.get(first.url, {"number": 1}, headers=first.headers).json()["task"]
    first.put(task, answer_for("ab", task, 4) | {"revision": 1}).raise_for_status()

    crowd = {"crowd": {"completion_code": "C0DE", "tasks_per_rater": 5}, "checks": {"attention": 0.2}}
    made = site.launch(name="rating", protocol="rating", steps={"consent": "I agree."}, **crowd, **common)
    for name in names:
        own = requests.get(made["crowd_link"], {"PROLIFIC_PID": name}).url
        requests.post(own, {"step": "consent", "agree": "yes", "version": 1}).raise_for_status()
        answer(own, "rating")

    made = site.launch(
        name="cause", dataset="data", protocol="cause", raters=names[:2], rounds=[{"kind": "shared"}]
    )
    for link in made["links"].values():
        answer(link, "cause")
    site.run("score", "--dataset", "data", "--metrics", "bleu")
    site.run("shell", "-c", AFTERWARDS.format(host=socket.gethostname()))
    return links["simulated-2"].removeprefix(site.url)


def store(folder):
    with tempfile.TemporaryDirectory() as place:
        site, home = LocalSite(Path(place)), Path(place, "home")
        try:
            unfinished = fill(site)
        finally:
            site.kill()
        site.run("backup", folder / "backup.zip")
        exports = {words: site.export(*words.split()) for words in EXPORTS}
        with closing(sqlite3.connect(home / "site.sqlite3")) as database:
            database.execute("VACUUM")
        with zipfile.ZipFile(folder / "home.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            for path in filter(Path.is_file, [home / "site.sqlite3", *(home / "files").rglob("*")]):
                archive.write(path, path.relative_to(home))
    lines = [
        {"link": unfinished},
        *({"export": words, "row": row} for words in exports for row in exports[words]),
    ]
    (folder / "expected.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(exist_ok=True)
    store(Path(sys.argv[1]).resolve())
