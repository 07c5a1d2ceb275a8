"""Entry point of the `empathy-site` command."""

import io
import os
import sys
from pathlib import Path

USAGE = """\
usage: empathy-site COMMAND [options]

  serve             Run the site and a worker
  import_data       Import items and responses
  import_judgments  Import ratings, choices or spans from elsewhere as a study
  generate          Add a system by running a generator
  score             Compute automatic metrics
  compare           Run the causality methods side by side, as Fu et al. do
  ablate            Run the LoRA methods side by side, as Lee et al. do
  plan              How many items and raters a study needs, and what it costs
  create_study      Create a study from a TOML file
  export            Write judgments or responses as a table
  workbook          A rater's tasks as a spreadsheet, and their answers back
  analyze           Agreement and tests, for a study or a file
  judge             Have a chat model do a study, apart from its raters
  report            Write a study up: tables, charts, methods, and data to rerun it
  pay               Whom to pay for a crowd study
  train             Train a classifier, a detector, a commonsense model, a T5 or a LoRA adapter
  tag               Tag posts with the cause detector
  import_causes     Add causes that were marked elsewhere
  detect            Tag idioms, metaphors and hyperbole in responses
  backup            Write the whole site to one archive
  restore           Load an archive into an empty site
  doctor            Check this installation, and say what to do
  sign_in_link      Print a one-time sign-in link
  token             Print a token for the REST API
  worker            Run a further worker

COMMAND --help lists a command's options. `help` adds Django's own commands."""


def main() -> None:
    if sys.argv[1:] in ([], ["-h"], ["--help"]):
        print(USAGE)
        return
    if sys.argv[1] == "flush":  # Django's own, which asks for no name
        sys.exit(
            "`flush` would delete every study. Delete one on its page, or start anew in another EMPATHY_HOME."
        )
    os.umask(0o077)  # the database, backups and exports hold raters' links and answers
    if Path.cwd() != Path(__file__).resolve().parents[1]:
        os.environ["PYTHONSAFEPATH"] = "1"  # or child processes would import a user's own evaluation.py
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "empathy_site.settings")
    from django.core.management import execute_from_command_line

    try:
        execute_from_command_line(sys.argv)
        sys.stdout.flush()
    except BrokenPipeError:  # as after `export STUDY | head`
        os._exit(1)
