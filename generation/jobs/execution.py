"""Runs a job in a child process, so that a crash or a cancel frees its memory and spares the worker."""

import errno
import logging
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import TextIO

from django.conf import settings
from django.db import InterfaceError, OperationalError, connection
from django.utils.module_loading import import_string

from annotation.errors import InputError
from annotation.extras import install_command
from generation.jobs import states
from generation.jobs.attempt import Attempt, SupersededError, scratch_folder
from generation.jobs.progress import is_out_of_memory
from generation.models import Job

logger = logging.getLogger(__name__)

BEAT_SECONDS = 1.0
SHUTDOWN = {-signal.SIGINT, -signal.SIGTERM}
MAX_OUTPUT = 500  # lines of a child's own output that one attempt logs
MODELS_EXTRA = {
    *("torch", "transformers", "huggingface_hub", "safetensors", "jinja2", "bitsandbytes", "peft", "psutil"),
    "openai",
}


class _Output:
    """Copies what a child prints, such as warnings and tracebacks, to its job's log."""

    def __init__(self, job: Job, stream: TextIO) -> None:
        self.job, self.stream, self.rest, self.count = job, stream, "", 0

    def copy(self, ending: str = "") -> None:
        # Whole lines only: half a key would not be recognised as one.
        *lines, self.rest = (self.rest + self.stream.read() + ending).split("\n")
        lines = [line for line in lines if line.strip()][: MAX_OUTPUT - self.count]
        self.count += len(lines)
        states.write_log(self.job.pk, *lines)


def supervise(job: Job, go_on: Callable[[], bool]) -> None:
    """Start a claimed job's child, and keep its heartbeat until it ends or `go_on` says no."""
    states.write_log(job.pk, f"Attempt {job.attempt} started on {socket.gethostname()}.", routine=True)
    with tempfile.NamedTemporaryFile() as sink, Path(sink.name).open(errors="replace") as source:
        output = _Output(job, source)
        try:
            status = _run_child(job, sink.fileno(), output.copy, go_on)
        except SupersededError:
            status = None
        finally:
            shutil.rmtree(scratch_folder(job), ignore_errors=True)
        if Job.objects.filter(pk=job.pk).exists():
            output.copy(ending="\n")
    # None of these changes anything if the child recorded its own end.
    if status is None or status in SHUTDOWN:
        states.requeue(job, "Its worker was stopped.")
    elif status == -signal.SIGKILL:
        states.crashed(job, "its process was killed, most likely for lack of memory", killed=True)
    elif status < 0:
        states.crashed(job, f"its process crashed ({signal.strsignal(-status)}); the log shows where")
    else:
        states.crashed(job, f"its process ended with status {status}; the log shows its last words")


def supervise_here(job: Job, go_on: Callable[[], bool]) -> None:
    """As `supervise`, but the work is done in this process, which must itself be a job's child."""
    ended = threading.Event()

    def beat() -> None:
        with closing(connection), suppress(SupersededError):
            while not ended.wait(BEAT_SECONDS):
                with suppress(OperationalError, InterfaceError):  # the work itself will notice
                    Attempt(job).record()
                    go_on()

    (heart := threading.Thread(target=beat, daemon=True)).start()
    try:
        perform(job)
    finally:
        ended.set()
        heart.join()
        shutil.rmtree(scratch_folder(job), ignore_errors=True)


def _run_child(job: Job, output: int, on_beat: Callable[[], None], go_on: Callable[[], bool]) -> int | None:
    command = [sys.executable, "-X", "faulthandler", "-m", "empathy_site", "run_job", str(job.pk)]
    attempt = Attempt(job)
    # The child exits when its standard input closes, so it cannot outlive this process.
    with subprocess.Popen(
        [*command, str(job.attempt)], stdin=subprocess.PIPE, stdout=output, stderr=output
    ) as child:
        try:
            while child.poll() is None:
                attempt.record()
                on_beat()
                if not go_on():
                    return None
                with suppress(subprocess.TimeoutExpired):
                    child.wait(BEAT_SECONDS)
        finally:
            child.kill()
    return child.returncode


def perform(job: Job) -> None:
    """The child's part: do the work, and record why if it fails."""
    attempt = Attempt(job)
    _fresh_scratch(attempt)
    try:
        import_string(settings.JOB_KINDS[job.kind])(attempt)
    except SupersededError:
        pass
    except OperationalError, InterfaceError:  # the database may be back for the next attempt
        raise
    except Exception as error:
        if not (cause := known_cause(error)):
            logger.exception("Unexpected error")
        states.fail(job, cause or f"{type(error).__name__}: {error}")


def known_cause(error: Exception) -> str:
    """What to tell the user about a failure that is not a fault of this program. Empty for others."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, ModuleNotFoundError) and error.name in MODELS_EXTRA:
        return f"{error.name} is not installed. To run models, add them with: {install_command('models')}"
    if is_out_of_memory(error):
        return "The model does not fit in memory. Use a smaller one, 4 bits, or a larger machine."
    if isinstance(error, OSError) and error.errno == errno.ENOSPC:
        return f"{os.strerror(errno.ENOSPC)}. Free some, then retry."
    return ""


def _fresh_scratch(attempt: Attempt) -> None:
    """Also clears what killed workers left on this machine."""
    live = Job.objects.filter(state=Job.State.RUNNING).only("attempt")
    folders = set(attempt.scratch.parent.glob("*"))  # listed first: a job may start meanwhile
    for folder in folders - set(map(scratch_folder, live)):
        shutil.rmtree(folder, ignore_errors=True)
    attempt.scratch.mkdir(parents=True, exist_ok=True)
