"""Runs a job in a child process, so that a crash or a cancel frees its memory and spares the worker."""

import logging
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress

from django.conf import settings
from django.utils.module_loading import import_string

from annotation.errors import InputError
from generation.jobs import Attempt, SupersededError

logger = logging.getLogger(__name__)

BEAT_SECONDS = 1.0
SHUTDOWN = {-signal.SIGINT, -signal.SIGTERM}


def supervise(attempt: Attempt, on_beat: Callable[[], None] = lambda: None) -> None:
    """Start the child, and keep the job's heartbeat until it ends."""
    command = [sys.executable, "-m", "empathy_site", "run_job", str(attempt.job.pk), str(attempt.number)]
    # The child exits when its standard input closes, so it cannot outlive this process.
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=sys.__stderr__) as child:
        try:
            while child.poll() is None:
                attempt.update()
                on_beat()
                with suppress(subprocess.TimeoutExpired):
                    child.wait(BEAT_SECONDS)
        except SupersededError:
            return
        finally:
            child.kill()
    if child.returncode in SHUTDOWN:
        attempt.requeue()
    elif child.returncode == -signal.SIGKILL:
        attempt.crashed("its process was killed, most likely for lack of memory")
    else:  # changes nothing if the child recorded its own end
        attempt.crashed(f"its process ended with status {child.returncode}")


def perform(attempt: Attempt) -> None:
    """The child's part: do the work, and record why if it fails."""
    try:
        import_string(settings.JOB_KINDS[attempt.job.kind])(attempt)
    except SupersededError:
        pass
    except InputError as error:
        attempt.fail(str(error))
    except Exception as error:
        logger.exception("Job %s failed", attempt.job.pk)
        attempt.fail(f"{type(error).__name__}: {error}")
