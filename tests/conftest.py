import json

import pytest
from django.core.management import call_command
from hypothesis import settings

from annotation.projects import default_project, site_owner
from tests.factories import make_dataset

pytest_plugins = ["tests.programs"]

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def project(db):
    return default_project()


@pytest.fixture
def dataset(project):
    return make_dataset(project)


@pytest.fixture
def researcher(project, client):
    client.force_login(site_owner())
    return client


@pytest.fixture
def command(capfd):
    """Runs a command in this process and returns its standard output."""

    def run(*arguments):
        capfd.readouterr()
        call_command(*map(str, arguments))
        return capfd.readouterr().out

    return run


@pytest.fixture
def as_json(command):
    def refuse(constant):
        raise AssertionError(f"{constant} in JSON")

    return lambda *arguments: json.loads(command(*arguments, "--format", "json"), parse_constant=refuse)
