import os
import socket
import warnings
from argparse import ArgumentParser
from typing import Any

from annotation.errors import InputError, listed
from annotation.management import options
from annotation.management.base import SiteCommand
from generation import devices
from generation.jobs.workers import live_workers
from generation.models import Job, Worker


class Command(SiteCommand):
    help = "Run a Celery worker. `serve` starts one by itself."

    def add_arguments(self, parser: ArgumentParser) -> None:
        help_text = "cpu, gpu or both. By default cpu, and gpu too on a machine with CUDA or MPS."
        parser.add_argument("--queues", type=options.names, default=[], help=help_text)
        help_text = "Start none, and fail unless one is running on this machine. For health checks."
        parser.add_argument("--check", action="store_true", help=help_text)

    def handle(self, *args: Any, **given: Any) -> None:
        if given["check"]:
            if not live_workers().filter(name__startswith=f"{socket.gethostname()}:").exists():
                raise InputError("No worker is running on this machine.")
            return
        from empathy_site.celery import app
        from generation.jobs.tasks import this_worker

        if unknown := set(given["queues"]) - set(Job.Queue.values):
            raise InputError(f"--queues: {listed(sorted(unknown))} is neither cpu nor gpu.")
        device = devices.find_device()
        queues = given["queues"] or ["cpu", *["gpu"] * (device != "cpu")]
        if device == "cpu" and Job.Queue.GPU in queues:
            raise InputError("This machine cannot take the gpu queue: torch finds neither CUDA nor MPS.")
        name = f"{socket.gethostname()}:{os.getpid()}"
        this_worker.name, this_worker.device, this_worker.queues = name, device, queues
        self.stdout.write(f"Worker {name} runs models on {device}, and takes jobs from: {', '.join(queues)}.")
        self.stdout.flush()
        # It is about pickled messages, and this app accepts JSON only.
        warnings.filterwarnings("ignore", "You're running the worker with superuser privileges")
        # One job at a time, since each uses every core; the job itself runs in a child process.
        alone = ["--pool", "solo", "--without-gossip", "--without-mingle", "--without-heartbeat"]
        arguments = ["worker", "--loglevel", "warning", "--queues", ",".join(queues), *alone]
        try:
            app.worker_main(["--quiet", "--skip-checks", *arguments])
        finally:
            Worker.objects.filter(name=name).delete()
