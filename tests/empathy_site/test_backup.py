import zipfile

import pytest

from annotation.errors import InputError
from empathy_site import archive
from generation import storage
from generation.jobs.creating import create_job


@pytest.fixture
def jobs(project):
    return [create_job(project, "cpu", data=[n], kind="classifier", spec={}) for n in range(2)]


def test_a_file_that_a_job_removes_meanwhile_makes_the_backup_start_again(jobs, tmp_path, monkeypatch):
    kept, removed = (job.bundles.get() for job in jobs)
    open_file = storage.open_file

    def as_the_job_finishes(bundle, name):
        storage.shared().delete(removed.stored_name(name))
        jobs[1].bundles.all().delete()
        return open_file(bundle, name)

    monkeypatch.setattr(storage, "open_file", as_the_job_finishes)
    archive.backup(path := tmp_path / "site.zip")
    with zipfile.ZipFile(path) as made:
        assert [name for name in made.namelist() if "/" in name] == [f"files/{kept.key}/data.json"]
        assert len(made.read("generation.Bundle.jsonl").splitlines()) == 1


def test_a_file_that_is_lost_fails_the_backup_and_spares_the_last_one(jobs, tmp_path):
    (path := tmp_path / "site.zip").write_text("the last one")
    storage.shared().delete(jobs[0].bundles.get().stored_name("data.json"))
    with pytest.raises(InputError, match="not in this machine's storage"):
        archive.backup(path)
    assert ([*tmp_path.iterdir()], path.read_text()) == ([path], "the last one")
