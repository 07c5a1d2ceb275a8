"""What the side-by-side benchmark needs from a tool, and how a peer is installed and started."""

import os
import signal
import subprocess
import sys
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from functools import cache
from pathlib import Path
from random import Random
from typing import ClassVar, NamedTuple

import psutil
from playwright.sync_api import Page

from benchmarks.connection import Connection
from benchmarks.workload import CRITERIA, SYSTEMS, random_scores, random_texts
from tests.local_site import free_port, wait_for

CACHE = Path(__file__).resolve().parents[2] / ".peers_cache"
RATERS_PER_ITEM = 3
CLICKED = 4  # in the browser every score is this, and the first response is picked


class Rating(NamedTuple):
    """The response is named by its text, which is all that a blind rater knows of it."""

    rater: str
    response: str
    scores: tuple[int, ...]
    best: bool


@cache
def corpus(items: int) -> list[list[str]]:
    return list(random_texts(items, len(SYSTEMS)))


def random_ratings(rater: str, responses: Sequence[str], random: Random) -> list[Rating]:
    answer = random_scores(None, random)
    return [
        Rating(rater, text, tuple(scores[key] for key in CRITERIA), place == answer["best"])
        for place, (text, scores) in enumerate(zip(responses, answer["scores"], strict=True))
    ]


def require_stored(name: str, acknowledged: Iterable[object], stored: Iterable[object]) -> None:
    sent, found = Counter(acknowledged), Counter(stored)
    if sent != found or not sent:
        lost, extra = (sent - found).total(), (found - sent).total()
        raise RuntimeError(
            f"{name} acknowledged {sent.total()} ratings, lacks {lost} and has {extra} others."
        )


class Tool(ABC):
    """One installation in a folder of its own, with one study. `cleanup` stops whatever it starts."""

    name: ClassVar[str]
    slow: ClassVar[bool] = False  # a cycle takes a tenth of a second or more, so it gets fewer
    post_selector: ClassVar[str]
    submit_selector: ClassVar[str]

    def __init__(self, folder: Path, items: int, cleanup: ExitStack) -> None:
        self.folder, self.texts, self.cleanup = folder, corpus(items), cleanup

    def connect(self, url: str) -> Connection:
        return self.cleanup.enter_context(closing(Connection(url)))

    @abstractmethod
    def time_import(self) -> float | None:
        """Seconds to import the items into an unused installation. None without such a step."""

    @abstractmethod
    def start(self) -> None:
        """Serves a study of the items."""

    @abstractmethod
    def processes(self) -> list[psutil.Process]: ...

    @abstractmethod
    def cycles(self, rater: str) -> Iterator[list[Rating]]:
        """Each step submits an answer, gets the next item, and yields what was acknowledged."""

    @abstractmethod
    def stored(self) -> Iterator[Rating]:
        """From the tool's own export."""

    @abstractmethod
    def enter(self, rater: str) -> tuple[str, dict[str, str]]:
        """The address of the rater's page, and their cookies."""

    def prepare_page(self, page: Page) -> None:  # noqa: B027
        """Whatever lies between that address and the first item."""

    @abstractmethod
    def fill(self, page: Page) -> None:
        """Clicks a whole answer, without submitting it."""


class Peer(Tool):
    requirements: ClassVar[list[str]]  # the first is the tool, with its version
    python: ClassVar[str] = sys.executable
    ready_path: ClassVar[str]

    def __init__(self, folder: Path, items: int, cleanup: ExitStack) -> None:
        super().__init__(folder, items, cleanup)
        self.port = free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.url = f"http://{self.address}"
        self.env = {"PATH": os.environ["PATH"], "HOME": str(folder), "LANG": "C.UTF-8"}

    @classmethod
    def environment(cls) -> Path:
        return CACHE / cls.requirements[0].replace("==", "-")

    @classmethod
    def install(cls) -> None:
        uv, target = [sys.executable, "-m", "uv", "--quiet"], str(cls.environment())
        if not cls.environment().exists():
            subprocess.run([*uv, "venv", "--python", cls.python, target], check=True)
        options = ["--compile-bytecode", "--python", target]
        subprocess.run([*uv, "pip", "install", *options, *cls.requirements], check=True)

    def _command(self, program: str, *arguments: object) -> list[str]:
        return [str(self.environment() / "bin" / program), *map(str, arguments)]

    def run(self, program: str, *arguments: object) -> None:
        command = self._command(program, *arguments)
        done = subprocess.run(command, cwd=self.folder, env=self.env, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(done.stdout + done.stderr)

    def serve(self, program: str, *arguments: object) -> None:
        with (log := self.folder / "server.log").open("w") as output:
            self.server = subprocess.Popen(
                self._command(program, *arguments),
                cwd=self.folder,
                env=self.env,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        self.cleanup.callback(self._kill)
        wait_for(lambda: self.server.poll() is not None or self._answers(), 180)
        if self.server.poll() is not None:
            raise RuntimeError(log.read_text())

    def _answers(self) -> bool:
        with suppress(ConnectionError), closing(Connection(self.url)) as connection:
            connection.send("GET", self.ready_path)
            return True
        return False

    def _kill(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self.server.pid, signal.SIGKILL)
        self.server.wait()

    def processes(self) -> list[psutil.Process]:
        server = psutil.Process(self.server.pid)
        return [server, *server.children(recursive=True)]
