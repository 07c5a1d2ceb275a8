import os
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.db import connection

from annotation.errors import InputError
from annotation.management.base import SiteCommand
from annotation.projects import default_project, site_owner
from empathy_site import processes
from empathy_site.accounts import sign_in_link
from empathy_site.demo.loading import load_demo

MAX_PROCESSES = 64


class Command(SiteCommand):
    help = "Run the site and a worker until Ctrl-C, and print a one-time sign-in link."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--demo", action="store_true", help="Add the demo project, once.")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--host", default="127.0.0.1", help="Other addresses need EMPATHY_URL too.")
        parser.add_argument(
            "--processes",
            type=int,
            default=1,
            metavar="N",
            help="Web processes. More than one needs PostgreSQL.",
        )
        parser.add_argument("--no-worker", action="store_true", help="When workers run elsewhere.")

    def handle(self, *args: Any, **given: Any) -> None:
        host, port, count = given["host"], given["port"], given["processes"]
        if not 1 <= count <= MAX_PROCESSES:
            raise InputError(f"--processes must be from 1 to {MAX_PROCESSES}.")
        if count > 1 and connection.vendor == "sqlite":
            raise InputError(
                "SQLite takes one writer at a time, so --processes needs PostgreSQL: set DATABASE_URL."
            )
        processes.require_free_port(host, port)
        if not os.environ.get("EMPATHY_URL"):
            settings.EMPATHY_URL = os.environ["EMPATHY_URL"] = f"http://127.0.0.1:{port}"
        default_project()
        if given["demo"]:
            load_demo(site_owner())
        link = sign_in_link(site_owner())
        connection.close()

        def announce() -> None:
            self.stdout.write(f"Empathy Site is running, with its data in {settings.EMPATHY_HOME}.")
            self.stdout.write(f"Sign in with this one-time link:\n\n    {link}\n\nCtrl-C stops everything.")
            self.stdout.flush()

        commands = [processes.web_command(host, port, count), *[processes.WORKER] * (not given["no_worker"])]
        processes.run(commands, ({"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host), port), announce)
