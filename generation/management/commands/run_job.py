import os
import signal
import threading
from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand

from annotation.offload import NICENESS
from generation.jobs.execution import perform
from generation.models import Job


class Command(BaseCommand):
    help = "Internal: the child process that does one attempt at a job."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("job", type=int)
        parser.add_argument("attempt", type=int)

    def handle(self, *args: Any, **given: Any) -> None:
        os.nice(NICENESS)
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        threading.Thread(target=_exit_with_parent, daemon=True).start()
        if job := Job.objects.filter(pk=given["job"], attempt=given["attempt"]).first():
            perform(job)


def _exit_with_parent() -> None:
    os.read(0, 1)  # returns when the parent's end of the pipe closes
    os._exit(1)
