"""The wheel, in a new environment outside the checkout, without the `models` extra."""

import os
import re
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import pytest
from uv import find_uv_bin

from tests.factories import corpus_rows, write_csv
from tests.local_site import LocalSite, Researcher, wait_for
from tests.programs import need
from tests.services.clients import PAIR, Rater

ROOT = Path(__file__).parents[2]
# Every process of the site notes each host that it looks up or connects to.
WATCH = """
import sys

def note(event, arguments):
    if event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        arguments = arguments[1]
    elif event not in ("socket.getaddrinfo", "socket.gethostbyname"):
        return
    with open({!r}, "a") as hosts:
        print(arguments[0], file=hosts)

sys.addaudithook(note)
"""


def uv(*arguments):
    done = subprocess.run([find_uv_bin(), *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.fixture
def installed(tmp_path):
    """Built from what .dockerignore lets into an image, so that this checks that list too."""
    need(
        os.environ.get("EMPATHY_TEST_DOWNLOADS"),
        "EMPATHY_TEST_DOWNLOADS=1, to install from the package index",
    )
    (source := tmp_path / "source").mkdir()
    for name in re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.MULTILINE):
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, source / name)
    uv("build", "--wheel", "--python", sys.executable, "--out-dir", tmp_path, source)
    uv("venv", "--python", sys.executable, venv := tmp_path / "venv")
    uv(
        "pip",
        "install",
        "--python",
        venv,
        "--constraint",
        source / "constraints.txt",
        *tmp_path.glob("*.whl"),
    )
    shutil.rmtree(source)
    (packages,) = venv.glob("lib/*/site-packages")
    (packages / "sitecustomize.py").write_text(WATCH.format(str(tmp_path / "hosts")))
    (tmp_path / "evaluation.py").write_text("raise SystemExit('The script of a user was imported.')")
    site = LocalSite(tmp_path, PYTHONPATH="")
    site.command, site.cwd = [str(venv / "bin/empathy-site")], tmp_path
    yield site
    site.kill()
    shutil.rmtree(venv)


def test_the_wheel_runs_studies_statistics_and_bleu_and_names_what_a_model_needs(installed):
    site = installed
    researcher = Researcher(site.start("--demo"))
    links = re.findall(r'href="(/r/\w+/)"', home := researcher.page("/"))
    pages = home + researcher.page("/api/") + "".join(map(researcher.page, links))
    files = set(re.findall(r'"(/static/[^"]+)"', pages))
    assert {"/static/site.css", "/static/annotation/cause.js", "/static/api.js"} <= files
    assert all(map(researcher.page, files))
    assert "Warm beats Practical" in researcher.page("/studies/3/results/")
    assert "<svg" in researcher.page("/studies/3/results/charts/")

    site.run("import_data", write_csv(site.folder / "data.csv", corpus_rows(6)), "--dataset", "data")
    Rater(site.launch(name="s", raters=["r"], **PAIR)["links"]["r"]).answer_all()
    assert len(researcher.page("/studies/4/export/").splitlines()) == 1 + 6 * 3
    researcher.submit("/datasets/1/score/", metrics=["bleu"], systems=["Warm"], tokenize="normalized")
    wait_for(lambda: "BLEU-4" in researcher.page("/jobs/1/"))

    advice = f"{site.folder}/venv/bin/python -m pip install 'empathy-site[models]'"
    failed = site.run(
        "generate", "--dataset", "data", "--method", "zero-shot", "--system", "new", check=False
    )
    assert (failed.returncode, advice in failed.stderr, "Traceback" in failed.stderr) == (1, True, False)
    (note,) = (one for one in site.json("doctor") if one["level"] != "ok" and one["check"] != "disk")
    assert advice in note["advice"]

    assert "Traceback" not in site.log.read_text()
    assert set((site.folder / "hosts").read_text().split()) == {"127.0.0.1"}
    site.run("backup", backup := site.folder / "site.zip")
    data = [backup, site.folder / "home", *(site.folder / "home").rglob("*")]
    assert [path for path in data if path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)] == []
