"""Finds the processes that a fault hits, and takes their room on disk away."""

import errno
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil


def alive(processes: list[psutil.Process]) -> list[psutil.Process]:
    def running(process: psutil.Process) -> bool:
        with suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE
        return False

    return list(filter(running, processes))


def family(pid: int) -> Iterator[psutil.Process]:
    """Parents first, so that what is done to one reaches a child that starts meanwhile."""
    with suppress(psutil.NoSuchProcess):
        yield (process := psutil.Process(pid))
        for child in process.children():
            yield from family(child.pid)


@contextmanager
def no_room(pid: int) -> Iterator[None]:
    """The process and its children can write to no file. Linux allows that to their user, with no rights."""

    def limit(size: str) -> None:
        for process in family(pid):
            with suppress(psutil.NoSuchProcess):  # PostgreSQL may run as another user
                command = ["prlimit", f"--pid={process.pid}", f"--fsize={size}:"]
                subprocess.run(command, user=process.uids().real, capture_output=True)

    limit("0")
    try:
        yield
    finally:
        limit("unlimited")


@contextmanager
def filled(disk: Path) -> Iterator[None]:
    with tempfile.TemporaryFile(dir=disk, buffering=0) as ballast:
        try:
            while ballast.write(bytes(2**20)):
                pass
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise
        yield
