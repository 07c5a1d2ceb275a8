"""PostgreSQL and Redis servers of their own, on loopback. The benchmarks use them too."""

import itertools
import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psycopg
import redis

from tests.local_site import free_port, wait_for


def find_initdb() -> Path | str | None:
    return max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None) or shutil.which("initdb")


def _answers(connect: Callable[[], Any]) -> Any:
    try:
        return connect()
    except psycopg.OperationalError, redis.ConnectionError:
        return False


class Postgres:
    """With a password it asks for one. Like Docker's image, it has a database named after its user."""

    def __init__(self, programs: Path, folder: Path, user: str, password: str) -> None:
        self.programs, self.folder, self.port, self.numbers = programs, folder, free_port(), itertools.count()
        self.url = f"postgres://{user}{f':{password}' * bool(password)}@127.0.0.1:{self.port}"
        (folder / "password").write_text(password or "unused")
        owner = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        if owner:
            shutil.chown(folder, owner)
            shutil.chown(folder / "password", owner)
        self.quiet: dict[str, Any] = {"user": owner, "cwd": folder}
        self.quiet |= {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        access = ["-U", user, "--pwfile", "password", "-A", "scram-sha-256" if password else "trust"]
        setup = ["-D", "data", "-E", "UTF8", "--no-locale", "--no-sync"]
        subprocess.run([programs / "initdb", *setup, *access], check=True, **self.quiet)
        self.process: subprocess.Popen[bytes] | None = None
        self.pid = 0
        self.start()
        self.new_database(user)

    def _connect(self) -> psycopg.Connection[Any]:
        return psycopg.connect(f"{self.url}/postgres", autocommit=True)

    def start(self) -> None:
        """Returns once it answers. It is started again whenever it has ended, as a service manager would."""

        def answers() -> Any:
            if self.process is None or self.process.poll() is not None:
                listen = ["-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", str(self.folder)]
                self.process = subprocess.Popen([self.programs / "postgres", *listen], **self.quiet)
                self.pid = self.process.pid
            return _answers(self._connect)

        wait_for(answers).close()

    def stop(self, how: int = signal.SIGINT) -> None:
        """By default a fast shutdown."""
        if self.process:
            self.process.send_signal(how)
            self.process.wait()

    def new_database(self, name: str = "") -> str:
        """Makes an empty one, and gives its URL."""
        name = name or f"site{next(self.numbers)}"
        with self._connect() as admin:
            admin.execute(f"CREATE DATABASE {name}")
        return f"{self.url}/{name}"


@contextmanager
def running_postgres(
    initdb: Path | str, inside: Path | None = None, user: str = "test", password: str = ""
) -> Iterator[Postgres]:
    with tempfile.TemporaryDirectory(dir=inside) as folder:
        server = Postgres(Path(initdb).resolve().parent, Path(folder), user, password)
        try:
            yield server
        finally:
            server.stop(signal.SIGQUIT)  # its data is not wanted, so it need not be written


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
