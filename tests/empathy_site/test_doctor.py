import shutil
from types import SimpleNamespace

import pytest
from django.core.management.base import CommandError
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from empathy_site.doctor import examine
from generation import devices
from generation.jobs.workers import announce
from generation.models import Bundle, TrainedModel
from tests.local_site import free_port


@pytest.fixture(autouse=True)
def healthy(db, monkeypatch):
    monkeypatch.setattr(devices, "find_device", lambda: "cpu")
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=10**11))
    announce("here:1", "cpu", ["cpu"])


def problems():
    return {one.check: f"{one.found} {one.advice}" for one in examine() if one.level == "problem"}


def test_a_healthy_site_has_a_finding_on_each_subject(command, as_json):
    subjects = ["database", "broker", "workers", "devices", "disk", "files", "models", "address"]
    assert list(dict.fromkeys(one["check"] for one in as_json("doctor"))) == subjects
    assert connection.display_name in (text := command("doctor"))
    assert "here:1 on cpu takes cpu" in text


def test_each_problem_comes_with_what_to_do(project, settings, monkeypatch, tmp_path, command):
    settings.CELERY_BROKER_URL = f"redis://:a-password@127.0.0.1:{free_port()}"
    settings.EMPATHY_HOME = tmp_path
    tmp_path.chmod(0o755)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=1000))
    job = project.jobs.create(kind="classifier", queue="gpu", spec={})
    TrainedModel.objects.create(
        job=job, task="emotion", bundle=Bundle.objects.create(job=job, files={"a": "0"})
    )
    found = problems()
    assert "a-password" not in str(found)
    wanted = {
        "broker": "Start Redis",
        "workers": "with a GPU",
        "disk": "Free some",
        "files": "chmod",
        "models": "EMPATHY_STORAGE",
    }
    assert {check: words for check, words in wanted.items() if words in found[check]} == wanted
    with pytest.raises(CommandError, match=r"Found \d problems"):
        command("doctor")


def test_a_newer_database_is_a_problem():
    MigrationRecorder(connection).record_applied("annotation", "9999_later")
    assert "Upgrade Empathy Site" in problems()["database"]
