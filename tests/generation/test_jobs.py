from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.utils import timezone

from annotation.corpus.filters import Selection
from annotation.errors import InputError
from annotation.models import Response
from generation import jobs
from generation.execution import perform
from generation.methods import METHODS
from generation.methods.base import Batch, Method, Output
from generation.models import Job
from generation.runs import RunSpec, create_run
from tests.factories import make_dataset, make_study


@pytest.fixture
def echo(monkeypatch):
    """A generator that repeats the speaker, and calls `echo.before(n)` ahead of its nth reply."""

    class Echo(Method):
        def generate(self, inputs, seed):
            for one in inputs:
                script.before(len(script.asked))
                script.asked.append(one.item)
                yield Batch([Output(one.item, one.turns[-1]["text"], {})], {"revision": "r1"})

    script = type("Script", (), {"asked": [], "before": staticmethod(lambda n: None)})()
    monkeypatch.setitem(METHODS, "echo", Echo)
    return script


def start(dataset, model="m", **selection):
    return create_run(
        dataset,
        RunSpec(system="new", method="echo", settings={"model": model}, selection=Selection(**selection)),
    )


def run(job):
    perform(jobs.claim(job.pk))
    job.refresh_from_db()
    return job


def fail_at(number):
    def before(n):
        if n == number:
            raise MemoryError("no room")

    return before


def written():
    return Response.objects.filter(system__name="new").count()


def fall_silent():
    Job.objects.update(heartbeat=timezone.now() - timedelta(minutes=5))


def test_a_finished_run_is_a_system_that_studies_can_use(dataset, echo):
    job = run(start(dataset, items=4, seed=7))
    assert (job.state, job.done, written()) == ("done", 4, 4)
    assert job.system.provenance.items() >= {"model": "m", "revision": "r1", "seed": 7}.items()
    assert make_study(dataset, systems=["new", "sysA"]).units.count() == 4
    with pytest.raises(InputError, match="already has a system called “new”"):
        start(dataset)


def test_the_test_split_is_the_default(project, echo):
    dataset = make_dataset(project, [["id", "context", "split"], ["a", "x", "train"], ["b", "y", "test"]])
    assert [response.item.key for response in run(start(dataset)).system.responses.all()] == ["b"]


def test_a_message_delivered_twice_is_claimed_once(dataset, echo):
    job = start(dataset)
    assert [bool(jobs.claim(job.pk)) for _ in range(2)] == [True, False]


def test_a_failed_run_stays_hidden_and_resumes_with_what_is_missing(dataset, echo):
    echo.before = fail_at(4)
    job = run(start(dataset))
    assert (job.state, job.error, written()) == ("failed", "MemoryError: no room", 4)
    assert "new" not in dataset.system_ids()
    echo.before = lambda n: None
    assert run(start(dataset)) == job
    assert (written(), len(echo.asked), "new" in dataset.system_ids()) == (6, 6, True)


def test_other_settings_start_afresh(dataset, echo):
    echo.before = fail_at(4)
    run(start(dataset))
    start(dataset, model="other")
    assert (written(), Job.objects.count()) == (0, 1)


def test_a_cancelled_attempt_writes_nothing_more(dataset, echo):
    job = start(dataset)
    echo.before = lambda n: n == 2 and jobs.cancel(job)
    assert (run(job).state, written()) == ("cancelled", 2)


def test_a_silent_worker_loses_the_job_and_cannot_write_later(dataset, echo):
    job = start(dataset)
    old = jobs.claim(job.pk)
    assert jobs.recover_lost() == []
    fall_silent()
    assert jobs.recover_lost() == [job.pk]
    new = jobs.claim(job.pk)
    perform(old)
    assert written() == 0
    perform(new)
    assert written() == 6


def test_a_job_that_keeps_crashing_ends_as_failed(dataset, echo):
    job = start(dataset)
    while jobs.claim(job.pk):
        fall_silent()
        jobs.recover_lost()
    job.refresh_from_db()
    assert (job.state, job.attempt) == ("failed", 3)
    assert "stopped answering" in job.error


def test_only_an_administrator_names_a_folder(researcher, dataset, tmp_path):
    url = f"/datasets/{dataset.pk}/generate/"
    form = researcher.get(url).context["form"]
    data = {name: value for name, value in form.initial.items() if value} | {
        "system": "new",
        "temperature": 0,
    }
    data |= {"model": str(tmp_path)}
    User.objects.update(is_superuser=False)
    assert "Only a site administrator" in researcher.post(url, data).text
    User.objects.update(is_superuser=True)
    assert "Waiting for a worker" in researcher.post(url, data, follow=True).text
