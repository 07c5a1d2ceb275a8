"""Kills, restarts and a full disk while raters work, on both databases. docs/faults.md has the results.

The site starts as `serve` does for a user. Where a service manager would start something again, this does.
"""

import argparse
import itertools
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from random import Random
from typing import Any

import psutil
import requests
from tabulate import tabulate

from benchmarks.harm import alive, family, filled, no_room
from benchmarks.services import Services, running_services
from benchmarks.steady_load import Load, stored_in
from tests.local_site import LocalSite, wait_for

KILLS = ["web process", "web server", "job's process", "worker", "serve", "every process"]
LARGEST_DISK = 2 * 10**9  # bytes; a larger one is not a disk that was made for this


class Trial:
    def __init__(self, load: Load, services: Services | None, outage: float) -> None:
        self.load, self.site, self.outage = load, load.site, outage
        self.postgres = services.postgres if services else None
        self.redis = services.redis if services else None
        self.api, self.seeds = requests.Session(), itertools.count()
        self.api.headers["Authorization"] = f"Bearer {self.site.run('token', 'trial').stdout.strip()}"
        self.rows: dict[str, list[tuple[list[str], float]]] = defaultdict(list)

    def ask(self, method: str, path: str, **more: Any) -> Any:
        return self.load.send(self.api, method, f"{self.site.url}/api/v1/{path}", **more).json()

    def add_job(self) -> None:
        selection = {"items": 30, "seed": next(self.seeds)}
        self.ask("POST", "datasets/1/score/", json={"metrics": ["bleu"], "selection": selection})

    def jobs(self) -> Counter[str]:
        """By state, or by error, once none is waiting or running."""

        def states() -> Counter[str]:
            time.sleep(0.25)
            found = Counter(
                job["error"] or job["state"] for job in self.ask("GET", "jobs/?page_size=1000")["results"]
            )
            return Counter() if found["queued"] or found["running"] else found

        return wait_for(states, 180)

    @contextmanager
    def fault(self, name: str) -> Iterator[None]:
        failures, waits = len(self.load.failures), len(self.load.waits)
        yield
        self.load.catch_up()
        self.rows[name].append((self.load.failures[failures:], max(self.load.waits[waits:])))

    def _running(self, word: str) -> list[psutil.Process]:
        with suppress(psutil.Error):
            return [process for process in alive(self.site.processes()) if word in process.cmdline()]
        return []

    def _web(self) -> list[psutil.Process]:
        """The server, and its process that answers."""
        with suppress(psutil.Error):
            for server in self._running("granian")[:1]:
                return [server, *(child for child in server.children() if child.net_connections("tcp"))][:2]
        return []

    def kill(self, what: str) -> None:
        if what in ("job's process", "worker"):
            self.add_job()
            wait_for(lambda: self._running("run_job"))
        with self.fault(f"SIGKILL: {what}"):
            if what in ("serve", "every process"):
                processes = self.site.processes()
                if what == "serve":
                    self.site.server.kill()
                else:
                    self.site.kill(self.site.server)
                wait_for(lambda: not alive(processes), 15)
                self.site.start()
            elif what.startswith("web"):
                wait_for(lambda: len(found := self._web()) == 2 and found)[what == "web process"].kill()  # type: ignore[index]
            else:
                self._running("worker" if what == "worker" else "run_job")[0].kill()

    def restart_database(self, hard: bool) -> None:
        assert self.postgres
        with self.fault("SIGKILL: PostgreSQL" if hard else "PostgreSQL restarted"):
            for process in list(family(self.postgres.pid)) if hard else ():
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            self.postgres.stop(signal.SIGINT)
            time.sleep(self.outage)
            self.postgres.start()

    def stop_redis(self) -> None:
        assert self.redis
        with self.fault("Redis down"):
            self.redis.kill()
            self.add_job()
            time.sleep(self.outage)
            self.load.catch_up()
            self.redis.start()

    def back_up(self) -> int:
        """Returns how many answers that were acknowledged before the backup began are not in its restore."""
        before, archive = Counter(self.load.saved), self.site.folder / "site.zip"
        with self.fault("A backup"):
            self.site.run("backup", archive)
        (copy := LocalSite(self.site.folder / "restored")).run("restore", archive)
        stored, miscounted = stored_in(copy)
        return (before - stored).total() + miscounted

    def fill_disk(self, disk: Path | None) -> None:
        with self.fault("Full disk" if disk else "No file may grow"):
            failures = len(self.load.failures)
            with (
                filled(disk)
                if disk
                else no_room(self.postgres.pid if self.postgres else self.site.server.pid)
            ):
                wait_for(lambda: len(self.load.failures) > failures)
                time.sleep(self.outage)
            if self.postgres:
                self.postgres.start()  # it stops itself when it cannot write its log

    def table(self) -> str:
        rows = [
            [
                name,
                len(own),
                dict(Counter(kind for failures, _ in own for kind in failures)) or 0,
                max(wait for _, wait in own),
            ]
            for name, own in self.rows.items()
        ]
        return tabulate(rows, ["fault", "times", "requests sent again", "longest wait, s"], floatfmt=".1f")


@contextmanager
def trial(
    on_postgres: bool, size: dict[str, Any], outage: float, disk: Path | None = None, **variables: str
) -> Iterator[Trial]:
    """The database and the site's home are on `disk`."""
    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        if disk:
            variables["EMPATHY_HOME"] = cleanup.enter_context(tempfile.TemporaryDirectory(dir=disk))
        if services := cleanup.enter_context(running_services(folder, disk)) if on_postgres else None:
            variables |= services.new_database()
        cleanup.callback((site := LocalSite(folder, **variables)).kill)
        made = Trial(Load(site, **size), services, outage)
        site.start()
        made.load.start()
        yield made


def _everything(run: Trial, kills: int) -> None:
    random = Random(1)
    for what in itertools.islice(itertools.cycle(KILLS), kills):
        time.sleep(random.random())
        run.kill(what)
    if run.postgres:
        for hard in (False, True):
            run.add_job()
            run.restart_database(hard)
        run.stop_redis()
    run.fill_disk(None)
    run.add_job()
    if missing := run.back_up():
        sys.exit(f"The backup lacks or miscounts {missing:,} answers.")


def _report(title: str, run: Trial) -> bool:
    jobs = run.jobs()
    run.load.stop()
    found = run.load.audit()
    answers = ", ".join(f"{number:,} {name}" for name, number in found.items())
    print(f"\n{title}\n\n{run.table()}\n\nAnswers: {answers}. Jobs: {dict(jobs)}.", flush=True)
    # A job that these kills hit time after time is meant to fail, and is reported above.
    failed = [end for end in jobs if end != "done" and "kept stopping" not in end]
    return not (found["lost"] or found["doubled"] or found["miscounted"] or run.load.refusals or failed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", choices=["sqlite", "postgresql"], help="By default both.")
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--disk", type=Path, help="Only fill this small file system, with the site on it.")
    given = parser.parse_args()
    if given.disk and shutil.disk_usage(given.disk).total > LARGEST_DISK:
        parser.error("--disk is filled to the last byte, so it must be a file system of its own, under 2 GB.")
    size, passed = {"raters": 32, "items": 3000, "pause": 0.5}, []
    for database in [given.database] if given.database else ["sqlite", "postgresql"]:
        with trial(database == "postgresql", size, outage=10, disk=given.disk) as run:
            if given.disk:
                run.fill_disk(given.disk)
                run.add_job()
            else:
                _everything(run, given.kills)
            passed.append(_report(database, run))
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
