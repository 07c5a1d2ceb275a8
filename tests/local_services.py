"""PostgreSQL and Redis servers of their own, on loopback. The benchmarks use them too."""

import itertools
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import psycopg
import redis

from tests.local_site import free_port, wait_for


def find_initdb() -> Path | str | None:
    return max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None) or shutil.which("initdb")


def _answers(connect: Callable[[], Any]) -> Any:
    try:
        return connect()
    except (psycopg.OperationalError, redis.ConnectionError):
        return False


class Postgres(NamedTuple):
    pid: int
    new_database: Callable[[], str]  # makes an empty one, and gives its URL


@contextmanager
def running_postgres(initdb: Path | str) -> Iterator[Postgres]:
    programs = Path(initdb).resolve().parent
    user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        quiet: dict[str, Any] = {
            "user": user,
            "cwd": folder,
            "stdout": subprocess.DEVNULL,
            "stderr": subprocess.DEVNULL,
        }
        setup = ["-D", "data", "-U", "test", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"]
        subprocess.run([programs / "initdb", *setup], check=True, **quiet)
        port, numbers = free_port(), itertools.count()
        url = f"postgres://test@127.0.0.1:{port}"
        listen = ["-D", "data", "-h", "127.0.0.1", "-p", str(port), "-k", folder]
        with subprocess.Popen([programs / "postgres", *listen], **quiet) as server:
            try:
                with wait_for(
                    lambda: _answers(lambda: psycopg.connect(f"{url}/postgres", autocommit=True))
                ) as admin:

                    def create() -> str:
                        name = f"site{next(numbers)}"
                        admin.execute(f"CREATE DATABASE {name}")
                        return f"{url}/{name}"

                    yield Postgres(server.pid, create)
            finally:
                server.send_signal(2)  # fast shutdown


class RedisServer:
    """It keeps nothing on disk, so a restart loses every message."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.port, self.numbers = folder, free_port(), itertools.count()

    def start(self) -> None:
        options = ["--bind", "127.0.0.1", "--port", str(self.port), "--save", "", "--databases", "64"]
        self.process = subprocess.Popen(
            ["redis-server", *options], cwd=self.folder, stdout=subprocess.DEVNULL
        )
        wait_for(lambda: _answers(redis.Redis("127.0.0.1", self.port).ping))

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def new_database(self) -> str:
        return f"redis://127.0.0.1:{self.port}/{next(self.numbers)}"
