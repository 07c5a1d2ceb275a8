"""Entry point of the `empathy-site` command."""

import os
import sys


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "empathy_site.settings")
    from django.core.management import execute_from_command_line

    execute_from_command_line(sys.argv)
