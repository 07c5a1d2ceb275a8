import json

import pytest
from django.core.management import call_command
from hypothesis import settings

from annotation.projects import default_project, site_owner
from generation.jobs import steps
from generation.jobs.execution import perform
from generation.management import foreground
from tests.factories import dialogue_rows, import_file, make_dataset, write_csv

pytest_plugins = [
    "tests.programs",
    "tests.tiny_models",
    "tests.chat_server",
    "tests.lora_data",
    "tests.prolific_server",
]

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """The slow suites go first, so that no worker is left with one at the end."""
    items.sort(key=lambda item: not {"services", "browser"} & set(item.path.parts[-2:]))


@pytest.fixture
def project(db):
    return default_project()


@pytest.fixture
def dataset(project):
    return make_dataset(project)


@pytest.fixture
def dialogues(project, tmp_path):
    return import_file(project, write_csv(tmp_path / "dialogues.csv", dialogue_rows()), "ed").dataset


@pytest.fixture
def researcher(project, client):
    client.force_login(site_owner())
    return client


@pytest.fixture
def command(capfd, monkeypatch):
    """Runs a command and its jobs in this process, which alone sees the test's data. Returns its output."""
    for module, name in ((foreground, "supervise"), (steps, "supervise"), (steps, "supervise_here")):
        monkeypatch.setattr(module, name, lambda job, go_on: perform(job))

    def run(*arguments):
        capfd.readouterr()
        call_command(*map(str, arguments))
        return capfd.readouterr().out

    return run


@pytest.fixture
def progress():
    with foreground.terminal() as screen:
        yield screen


@pytest.fixture
def as_json(command):
    def refuse(constant):
        raise AssertionError(f"{constant} in JSON")

    return lambda *arguments: json.loads(command(*arguments, "--format", "json"), parse_constant=refuse)


@pytest.fixture
def analyze(as_json, tmp_path):
    return lambda rows, *options: as_json("analyze", write_csv(tmp_path / "judgments.csv", rows), *options)
