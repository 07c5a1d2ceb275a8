"""A real site in a folder of its own, driven from outside. The benchmarks use it too."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
import requests

COMMAND = [sys.executable, "-m", "empathy_site"]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


def wait_for[Found](check: Callable[[], Found], seconds: float = 60) -> Found:
    deadline = time.monotonic() + seconds
    while not (found := check()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"{check} was still false after {seconds} s")
        time.sleep(0.05)
    return found


def toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {toml(inner)}" for key, inner in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False)


class LocalSite:
    def __init__(self, folder: Path, **variables: str) -> None:
        self.folder, self.port = folder, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.command = COMMAND
        self.cwd: Path | None = None
        self.log = folder / "serve.log"
        self.started: list[subprocess.Popen[bytes]] = []
        inherited = {
            k: v for k, v in os.environ.items() if k not in ("DJANGO_SETTINGS_MODULE", "DATABASE_URL")
        }
        self.env = inherited | {"EMPATHY_HOME": str(folder / "home"), "EMPATHY_URL": self.url} | variables

    def run(self, *arguments: object, check: bool = True) -> subprocess.CompletedProcess[str]:
        command = [*self.command, *map(str, arguments)]
        done = subprocess.run(
            command, env=self.env, cwd=self.cwd, capture_output=True, text=True, timeout=600
        )
        if check and done.returncode:
            raise RuntimeError(done.stderr)
        return done

    def json(self, *arguments: object) -> Any:
        return json.loads(self.run(*arguments, "--format", "json").stdout)

    def write_spec(self, spec: dict[str, Any]) -> Path:
        path = self.folder / "study.toml"
        path.write_text("\n".join(f"{key} = {toml(value)}" for key, value in spec.items()))
        return path

    def launch(self, **spec: Any) -> Any:
        return self.json("create_study", self.write_spec(spec), "--launch")

    def export(self, *arguments: object) -> list[Any]:
        return [
            json.loads(line)
            for line in self.run("export", *arguments, "--format", "jsonl").stdout.splitlines()
        ]

    def spawn(self, log: Path, *arguments: object, **variables: str) -> subprocess.Popen[bytes]:
        """A command in a process group of its own."""
        with log.open("w") as output:
            command, env = [*self.command, *map(str, arguments)], self.env | variables
            self.started.append(
                subprocess.Popen(
                    command, env=env, cwd=self.cwd, stdout=output, stderr=output, start_new_session=True
                )
            )
        return self.started[-1]

    def start(self, *options: str) -> str:
        """Returns the sign-in link."""
        self.server = self.spawn(self.log, "serve", "--port", self.port, *options)
        wait_for(lambda: "Ctrl-C" in self.log.read_text() or self.server.poll() is not None)
        if self.server.poll() is not None:
            raise RuntimeError(self.log.read_text())
        return next(word for word in self.log.read_text().split() if "/sign-in/" in word)

    def processes(self) -> list[psutil.Process]:
        server = psutil.Process(self.server.pid)
        return [server, *server.children(recursive=True)]

    def kill(self, *only: subprocess.Popen[bytes]) -> None:
        for process in only or list(self.started):
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            self.started.remove(process)


class Researcher:
    """A signed-in session. Both methods return the page that they end on."""

    def __init__(self, sign_in_link: str) -> None:
        self.session = requests.Session()
        self.base = self.session.get(sign_in_link).url.rstrip("/")

    def page(self, path: str) -> str:
        return self._text(self.session.get(self.base + path))

    def submit(self, path: str, files: Any = None, **data: Any) -> str:
        token = self.session.cookies["csrftoken"]
        return self._text(
            self.session.post(self.base + path, {"csrfmiddlewaretoken": token, **data}, files=files)
        )

    def _text(self, response: requests.Response) -> str:
        response.raise_for_status()
        return response.text
