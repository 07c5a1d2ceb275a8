from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError
from django.utils import timezone

from annotation.corpus.filters import Selection
from annotation.errors import InputError
from annotation.models import Response
from generation import devices
from generation.jobs import states
from generation.jobs.execution import perform
from generation.jobs.redaction import redacted
from generation.jobs.workers import announce
from generation.locations import require_permission
from generation.methods.few_shot import FewShotCausality
from generation.methods.registry import METHODS
from generation.models import Job, Worker
from generation.runs import RunSpec, create_run
from tests.factories import make_dataset, make_study, run_job
from tests.generation.scripted import Script, Scripted, worked_out


@pytest.fixture
def start(dataset, tmp_path, monkeypatch):
    monkeypatch.setitem(METHODS, "scripted", Scripted)

    def start(on=dataset, selection=None, queue="cpu", **settings):
        chosen = {"settings": {"model": str(tmp_path), **settings}, "selection": selection or Selection()}
        return create_run(on, RunSpec(system="new", method="scripted", **chosen), queue)

    return start


@pytest.fixture
def after(monkeypatch):
    """Calls `act` once that many replies are worked out."""

    def after(count, act):
        monkeypatch.setattr(Script, "before", staticmethod(lambda done: done == count and act()))

    return after


def fail():
    raise ValueError("no luck")


def written():
    return Response.objects.filter(system__name="new").count()


def fall_silent():
    Job.objects.update(heartbeat=timezone.now() - timedelta(minutes=5))


def test_a_finished_run_is_a_system_that_studies_can_use(dataset, start, tmp_path):
    job = run_job(start(selection=Selection(items=4, seed=7)))
    assert (job.state, job.done, written()) == ("done", 4, 4)
    recorded = job.system.provenance
    assert recorded.items() >= {"model": str(tmp_path), "seed": 7, "batch_size": 1}.items()
    assert job.provenance["models"] == {str(tmp_path): recorded["revision"]}
    assert {"python", "empathy-site"} <= set(recorded["libraries"])
    assert make_study(dataset, systems=["new", "sysA"]).units.count() == 4
    with pytest.raises(InputError, match="already has a system called “new”"):
        start()


def test_the_test_split_is_the_default(project, start):
    rows = [["id", "context", "split"], ["a", "x", "train"], ["b", "y", "test"]]
    job = run_job(start(make_dataset(project, rows, "split")))
    assert [response.item.key for response in job.system.responses.all()] == ["b"]


def test_a_message_delivered_twice_is_claimed_once(start):
    job = start()
    assert [bool(states.claim(job.pk)) for _ in range(2)] == [True, False]


def test_a_failed_run_stays_hidden_and_resumes_with_what_is_missing(
    researcher, dataset, start, after, tmp_path
):
    after(4, fail)
    job = run_job(start())
    assert (job.state, job.error, written()) == ("failed", "ValueError: no luck", 4)
    assert "new" not in dataset.system_ids()
    page = researcher.get(job.get_absolute_url()).text
    assert all(words in page for words in ("4 of 6 items", "unfinished run", "Retry", "Failed: ValueError"))
    after(None, fail)
    assert run_job(start()) == job
    assert (written(), len(worked_out(tmp_path)), "new" in dataset.system_ids()) == (6, 6, True)


def test_a_run_does_not_resume_on_other_weights(start, after, tmp_path):
    after(4, fail)
    run_job(start())
    (tmp_path / "model.safetensors").write_text("changed")
    assert "have changed since" in run_job(start()).error


def test_other_settings_start_afresh(start, after):
    after(4, fail)
    run_job(start())
    start(batch_size=2)
    assert (written(), Job.objects.count()) == (0, 1)


def test_a_cancelled_attempt_writes_nothing_more_and_can_be_discarded(researcher, dataset, start, after):
    job = start()
    researcher.post(f"/jobs/{job.pk}/discard/")
    after(2, lambda: states.cancel(job))
    assert (run_job(job).state, written()) == ("cancelled", 2)
    researcher.post(f"/jobs/{job.pk}/discard/")
    assert (Job.objects.count(), written(), dataset.systems.filter(name="new").count()) == (0, 0, 0)


def test_a_silent_worker_loses_the_job_and_cannot_write_later(researcher, start):
    job = start()
    old = states.claim(job.pk)
    assert 'class="tag running"' in researcher.get(job.get_absolute_url()).text
    fall_silent()
    assert 'class="tag queued"' in researcher.get(job.get_absolute_url()).text
    assert states.to_send_again(["cpu"]) == [job]
    assert states.to_send_again(["cpu"]) == []
    new = states.claim(job.pk)
    perform(old)
    assert written() == 0
    perform(new)
    assert written() == 6


def test_a_job_that_keeps_crashing_ends_as_failed(start):
    job = start()
    while states.claim(job.pk):
        fall_silent()
        states.requeue_silent()
    job.refresh_from_db()
    assert (job.state, job.attempt) == ("failed", 9)
    assert "stopped answering" in job.error


def test_crashes_do_not_add_up_while_a_job_gets_further(start, after):
    job = start()
    for count in range(1, 6):
        after(count, lambda: (_ for _ in ()).throw(KeyboardInterrupt))
        with pytest.raises(KeyboardInterrupt):
            perform(claimed := states.claim(job.pk))
        states.crashed(claimed, "the power failed")
    after(None, fail)
    assert (run_job(job).state, job.attempt, written()) == ("done", 6, 6)


def test_a_lack_of_memory_halves_the_batch_down_to_one(start):
    assert "even with a batch of one" in run_job(start(batch_size=4, fault="allocation")).error
    job = run_job(start(batch_size=8, fault="allocation", fits=2))
    assert (job.state, job.batch, written()) == ("done", 2, 6)
    assert job.log.filter(text__startswith="Memory ran out").count() == 2


def test_the_page_gives_the_time_left(researcher, start, after):
    job, pages = start(seconds=0.3), []
    after(1, lambda: pages.append(researcher.get(job.get_absolute_url())))
    run_job(job)
    assert pages[0].context["job"].seconds_left >= 5 * 0.3
    assert "Generating: 1 of 6 items · about" in pages[0].text


def test_a_gpu_job_says_that_no_worker_can_take_it(researcher, project, start):
    announce("laptop", "cpu", ["cpu"])
    job = start(queue="gpu")
    assert states.claim(job.pk, ["cpu"]) is None
    for url in (job.get_absolute_url(), f"/projects/{project.pk}/jobs/"):
        assert "No worker with a GPU is running" in researcher.get(url).text
    announce("server", "cuda", ["gpu"])
    assert "Waiting for a worker" in researcher.get(job.get_absolute_url()).text
    Worker.objects.filter(name="server").update(heartbeat=timezone.now() - timedelta(minutes=1))
    assert "Run it on a CPU instead" in researcher.get(job.get_absolute_url()).text
    researcher.post(f"/jobs/{job.pk}/move-to-cpu/")
    assert states.claim(job.pk, ["cpu"])


def test_a_command_refuses_the_gpu_queue_where_nothing_can_take_it(dataset, command, monkeypatch):
    monkeypatch.setattr(devices, "find_device", lambda: "cpu")
    with pytest.raises(CommandError, match="No worker with a GPU is running, and this machine has none"):
        command("generate", "--dataset", "data", "--method", "zero-shot", "--system", "new", "--queue", "gpu")
    with pytest.raises(CommandError, match="neither CUDA nor MPS"):
        command("worker", "--queues", "gpu")
    assert not Job.objects.exists()


@pytest.mark.parametrize(
    ("cuda", "mps", "found"), [(True, True, "cuda"), (False, True, "mps"), (False, False, "cpu")]
)
def test_cuda_comes_before_mps_and_mps_before_the_cpu(monkeypatch, cuda, mps, found):
    monkeypatch.setattr("torch.cuda.is_available", lambda: cuda)
    monkeypatch.setattr("torch.backends.mps.is_available", lambda: mps)
    assert devices.best_device() == found


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("bad key local-secret-1", "bad key [hidden]"),
        ("Authorization: Bearer abc.def", "Authorization: Bearer [hidden]"),
        ("redis://:p@ss@host/0 is down", "redis://[hidden]@host/0 is down"),
        (f"hf_{'a' * 34} and sk-proj-{'b' * 30}", "[hidden] and [hidden]"),
        ("https://host/f?X-Amz-Signature=abc&n=1", "https://host/f?X-Amz-Signature=[hidden]&n=1"),
        ("false at http://host:80/v1", "false at http://host:80/v1"),
    ],
)
def test_keys_are_hidden(monkeypatch, text, expected):
    monkeypatch.setenv("OPENAI_API_KEY", "local-secret-1")
    monkeypatch.setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "false")
    assert redacted(text) == expected


@pytest.mark.parametrize("place", ["/srv/model", "../model", "a/b/c", "http://127.0.0.1:9/v1"])
def test_only_an_administrator_names_a_folder_or_an_address(researcher, project, dataset, place):
    generating = {"system": "new", "instruction": "Be kind.", "max_new_tokens": 9, "temperature": 0}
    training = {"epochs": 0, "learning_rate": 0.1, "seed": 1, "max_tokens": 64}
    scoring = {"metrics": "bertscore", "systems": "sysA", "tokenize": "normalized", "bertscore-layer": 1}
    forms = {
        f"/datasets/{dataset.pk}/generate/": generating | {"model": place, "batch_size": 1},
        f"/projects/{project.pk}/train/": training | {"model": place, "batch_size": 1},
        f"/datasets/{dataset.pk}/score/": scoring | {"bertscore-model": place},
    }
    User.objects.update(is_superuser=False)
    for url, data in forms.items():
        assert "Only a site administrator" in researcher.post(url, data).text
    assert not Job.objects.exists()
    User.objects.update(is_superuser=True)
    for url, data in forms.items():
        assert "No worker is taking the cpu queue" in researcher.post(url, data, follow=True).text


@pytest.mark.parametrize("setting", ["api", "commonsense_api", "commonsense_model", "encoder"])
def test_every_place_of_a_chat_method_needs_an_administrator(setting):
    with pytest.raises(InputError, match="Only a site administrator"):
        require_permission(FewShotCausality(model="m", **{setting: "http://127.0.0.1:9/v1"}), False)


def test_a_key_typed_as_a_model_is_refused(dataset, command):
    for model in (f"hf_{'a' * 34}", "https://me:secret@127.0.0.1/v1"):
        with pytest.raises(CommandError, match="holds a key or password") as refusal:
            command(
                "generate", "--dataset", "data", "--method", "zero-shot", "--system", "new", "--model", model
            )
        assert model not in str(refusal.value)
