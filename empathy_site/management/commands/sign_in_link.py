from argparse import ArgumentParser
from typing import Any

from django.contrib.auth.models import User

from annotation.errors import InputError, quoted
from annotation.management.base import SiteCommand
from annotation.projects import site_owner
from empathy_site.accounts import sign_in_link


class Command(SiteCommand):
    help = "Print a one-time sign-in link, valid for a day."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username", nargs="?", help="By default the site's owner.")

    def handle(self, *args: Any, **given: Any) -> None:
        name = given["username"]
        user = User.objects.filter(username=name).first() if name else site_owner()
        if user is None:
            raise InputError(f"There is no user {quoted(name)}.")
        self.stdout.write(sign_in_link(user))
