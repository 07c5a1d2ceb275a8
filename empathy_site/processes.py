"""Starts the web server and the worker, keeps them running, and stops them together."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from annotation.errors import InputError
from empathy_site.tether import GRACE_SECONDS

RESTART_SECONDS = 1

TETHERED = [sys.executable, "-m", "empathy_site.tether"]
WORKER = [*TETHERED, "empathy_site", "worker"]
WSGI = Path(__file__).resolve().with_name("wsgi.py")


def web_command(host: str, port: int, processes: int) -> list[str]:
    return [
        *(*TETHERED, "granian", "--interface", "wsgi"),
        # Without full paths Granian imports from the current folder first.
        *(f"{WSGI}:application", "--working-dir", str(WSGI.parents[1])),
        *("--host", host, "--port", str(port), "--blocking-threads", "8", "--backpressure", "1024"),
        *("--workers", str(processes)),
        *("--respawn-failed-workers", "--workers-kill-timeout", "2s", "--log-level", "error"),
    ]


def require_free_port(host: str, port: int) -> None:
    """Granian would share a port with another Granian, and each would get half of the requests."""
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot listen on {host}:{port} ({error}). Choose another with --port.") from None


def run(commands: Sequence[list[str]], address: tuple[str, int], on_ready: Callable[[], None]) -> None:
    """Return after Ctrl-C or SIGTERM. The first command is the one that listens on `address`."""
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup ignores it
            signal.signal(number, lambda *_: stop.set())
    children = [_start(command) for command in commands]
    try:
        while not _accepts(address):
            if stop.wait(0.02):
                return
            if children[0].poll() is not None:
                raise InputError("The web server did not start. Its own message is above.")
        on_ready()
        while not stop.wait(RESTART_SECONDS):
            children = [_start(commands[i]) if c.poll() is not None else c for i, c in enumerate(children)]
    finally:
        _stop(children)


def _start(command: list[str]) -> subprocess.Popen[bytes]:
    """Faults go to standard error. Standard output and that one warning are only chatter at shutdown."""
    quiet = {"PYTHONWARNINGS": "ignore::UserWarning:multiprocessing.resource_tracker"}
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, env=quiet | os.environ)


def _accepts(address: tuple[str, int]) -> bool:
    with suppress(OSError), socket.create_connection(address, timeout=1):
        return True
    return False


def _stop(children: Sequence[subprocess.Popen[bytes]]) -> None:
    for child in children:
        child.terminate()
    deadline = time.monotonic() + GRACE_SECONDS
    for child in children:
        try:
            child.wait(max(0, deadline - time.monotonic()))
        except subprocess.TimeoutExpired:  # a worker in the middle of a job, which resumes at the next start
            child.kill()
            child.wait()
