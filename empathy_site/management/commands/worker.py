import warnings
from typing import Any

from annotation.management.base import SiteCommand


class Command(SiteCommand):
    help = "Run a Celery worker. `serve` starts one by itself."

    def handle(self, *args: Any, **given: Any) -> None:
        from empathy_site.celery import app

        # It is about pickled messages, and this app accepts JSON only.
        warnings.filterwarnings("ignore", "You're running the worker with superuser privileges")
        # One job at a time, since each uses every core; the job itself runs in a child process.
        alone = ["--pool", "solo", "--without-gossip", "--without-mingle", "--without-heartbeat"]
        app.worker_main(["--quiet", "--skip-checks", "worker", "--loglevel", "warning", *alone])
