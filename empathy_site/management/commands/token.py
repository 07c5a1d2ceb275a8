from argparse import ArgumentParser
from typing import Any

from annotation.access import READERS, Role
from annotation.management import options
from annotation.management.base import SiteCommand
from annotation.projects import default_project, find_user
from empathy_site.api import tokens


class Command(SiteCommand):
    help = "Print a new API token, or revoke one."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME", help="What will use it.")
        parser.add_argument("--user", metavar="USERNAME", help="By default the site's owner.")
        roles = [role.value for role in READERS]
        parser.add_argument(
            "--role", choices=roles, default=Role.RESEARCHER.value, help="By default researcher."
        )
        parser.add_argument("--project", help="The only one that it reaches: a name or a number.")
        parser.add_argument(
            "--days",
            type=int,
            default=tokens.USUAL_DAYS,
            help=f"Until it expires. By default {tokens.USUAL_DAYS}.",
        )
        parser.add_argument("--revoke", action="store_true")

    def handle(self, *args: Any, **given: Any) -> None:
        user = find_user(given["user"])
        if given["revoke"]:
            return tokens.revoke(user, given["name"])
        if not given["user"]:
            default_project()  # so that a script on a new site has somewhere to import to
        project = options.find_project(given) if given["project"] else None
        self.stdout.write(tokens.issue(user, given["name"], given["role"], project, given["days"]))
