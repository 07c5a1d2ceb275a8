from argparse import ArgumentParser
from typing import Any

from annotation.management.base import SiteCommand
from annotation.projects import find_user
from empathy_site.accounts import sign_in_link


class Command(SiteCommand):
    help = "Print a one-time sign-in link, valid for a day."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username", nargs="?", help="By default the site's owner.")

    def handle(self, *args: Any, **given: Any) -> None:
        self.stdout.write(sign_in_link(find_user(given["username"])))
