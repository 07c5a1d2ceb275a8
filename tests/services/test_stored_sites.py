"""Sites that earlier releases stored, in tests/stored/. Never change one: every later release opens it."""

import json
import sqlite3
import zipfile
from collections import defaultdict
from contextlib import closing
from pathlib import Path

import pytest

from tests.local_site import LocalSite

RELEASES = sorted(path.parent for path in Path(__file__).parents[1].glob("stored/*/home.zip"))
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
# One process for all, since starting it is most of the time.
USE = """
from django.conf import settings
from django.core.management import call_command
from django.test import Client
from tests.factories import RaterClient
settings.ALLOWED_HOSTS, settings.OFFLOAD = ["testserver"], False
for words in {exports!r}:
    call_command("export", *words.split(), "--format", "jsonl", "--output", {prefix!r} + words)
assert RaterClient(Rater.objects.get(token={token!r})).task()["number"] == 3
(researcher := Client()).force_login(User.objects.get())
assert "warm reply 3" in researcher.get("/jobs/1/leaderboard/responses/").text  # which reads a stored file
assert RaterClient(Rater.objects.get(token={token!r})).answer() == {{"task": None}}
"""


def query(path, statement):
    with closing(sqlite3.connect(path)) as database, database:
        return database.execute(statement).fetchall()


def unpacked(release, folder):
    with zipfile.ZipFile(release / "home.zip") as archive:
        archive.extractall(folder / "home")
    return LocalSite(folder), folder / "home/site.sqlite3"


def require_the_same_site(site, release):
    """A later release may add columns, and change none."""
    first, *lines = map(json.loads, (release / "expected.jsonl").read_text().splitlines())
    expected = defaultdict(list)
    for line in lines:
        expected[line["export"]].append(line["row"])
    given = {
        "exports": list(expected),
        "prefix": f"{site.folder}/export ",
        "token": first["link"].split("/")[2],
    }
    site.run("shell", "-c", USE.format(**given))
    for words, rows in expected.items():
        found = map(json.loads, (site.folder / f"export {words}").read_text().splitlines())
        assert [{name: new[name] for name in old} for new, old in zip(found, rows, strict=True)] == rows


@each_release
def test_a_stored_home_is_copied_and_then_upgraded(release, tmp_path):
    site, database = unpacked(release, tmp_path)
    schema = query(database, "SELECT sql FROM sqlite_master ORDER BY name")
    (tmp_path / "home/before-upgrade").touch()
    assert "was not upgraded" in site.run("export", "ab", check=False).stderr
    (tmp_path / "home/before-upgrade").unlink()

    said = site.run("export", "ab").stderr
    (copy,) = (tmp_path / "home/before-upgrade").iterdir()
    assert str(copy) in said
    assert query(copy, "SELECT sql FROM sqlite_master ORDER BY name") == schema
    assert (
        query(copy, judgments := "SELECT id, answer FROM annotation_judgment")
        == query(database, judgments)
        != []
    )
    require_the_same_site(site, release)


@each_release
def test_a_stored_backup_restores(release, new_site):
    site = new_site(with_data=False)
    site.run("restore", release / "backup.zip")
    require_the_same_site(site, release)


def test_a_database_from_a_newer_release_is_refused_and_left_alone(tmp_path):
    site, database = unpacked(RELEASES[0], tmp_path)
    later = (
        "INSERT INTO django_migrations (app, name, applied) VALUES ('annotation', '9999_later', '2099-01-01')"
    )
    query(database, later)
    refused = site.run("serve", "--port", site.port, check=False)
    assert (refused.returncode, "from a newer release" in refused.stderr) == (1, True)
    assert query(database, "SELECT name FROM django_migrations WHERE app = 'empathy_site'") == []
    assert "would delete every study" in site.run("flush", "--no-input", check=False).stderr
    assert "forwards" in site.run("migrate", "annotation", "zero", check=False).stderr
