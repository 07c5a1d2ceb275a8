"""A running site with a rated study of each protocol, on either database."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil

from benchmarks.cause_team import write_posts
from benchmarks.services import running_services
from benchmarks.workload import RATERS, SYSTEMS, write_corpus
from tests.local_site import COMMAND, LocalSite

DATABASES = ["SQLite", "PostgreSQL"]
# Posts, and the rated sets among them. A set is 48 judgments: 3 raters, 4 systems, 3 scales and a pick.
SIZES = {"papers": (1_110, 111), "tenfold": (11_100, 1_110), "million": (200_000, 20_900)}
PROTOCOLS = ["rating", "ab", "cause"]  # studies 1, 2 and 3, which have about as many judgments each


@dataclass
class FilledSite:
    site: LocalSite
    new_database: Callable[[], dict[str, str]]  # gives the variables of an empty one
    seconds: dict[str, float] = field(default_factory=dict)  # by what was timed
    megabytes: dict[str, float] = field(default_factory=dict)
    sign_in: str = ""

    def command(self, name: str, *arguments: object) -> None:
        """Runs it, and records its time and its peak of memory."""
        start, peak = time.perf_counter(), 0
        with tempfile.TemporaryFile() as errors:
            running = psutil.Popen(
                [*COMMAND, *map(str, arguments)], env=self.site.env, stdout=subprocess.DEVNULL, stderr=errors
            )
            while running.poll() is None:
                with suppress(psutil.Error):
                    peak = max(peak, running.memory_info().rss)
                time.sleep(0.005)
            if running.returncode and errors.seek(0) == 0:
                raise RuntimeError(errors.read().decode())
        self.seconds[name], self.megabytes[name] = time.perf_counter() - start, peak / 1e6

    def launch(self, name: str, **design: Any) -> None:
        spec = {"name": name, "dataset": "data", "systems": SYSTEMS, "raters": RATERS} | design
        self.command(f"create_study --launch, {name}", "create_study", self.site.write_spec(spec), "--launch")


@contextmanager
def filled_site(size: str, database: str) -> Iterator[FilledSite]:
    posts, sets = SIZES[size]
    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        services = cleanup.enter_context(running_services(folder)) if database == "PostgreSQL" else None
        new_database: Callable[[], dict[str, str]] = services.new_database if services else dict
        made = FilledSite(site := LocalSite(folder, **new_database()), new_database)
        cleanup.callback(site.kill)
        site.run("sign_in_link")  # makes the database
        made.command(
            "import_data", "import_data", write_corpus(folder / "data.csv", posts), "--dataset", "data"
        )
        site.run("import_data", write_posts(folder / "posts.csv", sets * 48 // 60, 10), "--dataset", "posts")
        made.launch("rating", protocol="rating", items=sets)
        made.launch("ab", protocol="ab", items=sets * 48 // 54)
        made.launch("cause", protocol="cause", dataset="posts", systems=[])
        for study in PROTOCOLS:
            subprocess.run([sys.executable, "-m", "benchmarks.filling", study], env=site.env, check=True)
        made.sign_in = site.start()
        yield made
