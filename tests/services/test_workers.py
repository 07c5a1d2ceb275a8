"""Real worker processes, on the embedded broker and on Redis."""

import io
import itertools
import re
import shutil
import zipfile

import psutil
import pytest

from tests.factories import corpus_rows, dialogue_rows, emotion_rows, write_csv
from tests.generation.scripted import worked_out
from tests.local_site import LocalSite, Researcher, wait_for
from tests.services.stacks import IMPATIENT

KEY = "a-key-that-must-stay-private"
ITEMS = sorted(f"i{n}" for n in range(10))
numbers = itertools.count()


class Lab:
    """A site whose workers the test starts."""

    def __init__(self, site):
        self.site = site
        site.run("import_data", write_csv(site.folder / "data.csv", corpus_rows(10)), "--dataset", "data")
        self.researcher = Researcher(site.start("--no-worker"))

    def worker(self, *options, **variables):
        log = self.site.folder / f"worker{next(numbers)}.log"
        worker = self.site.spawn(log, "worker", *options, **variables)
        wait_for(lambda: f":{worker.pid}<" in self.researcher.page("/projects/1/jobs/"))
        return worker

    def generate(self, **settings):
        return Run(self, **settings)

    def submit(self, path, **data):
        """The new job's address."""
        return re.search(r"(/jobs/\d+/)(?:cancel|log|leaderboard)/", self.researcher.submit(path, **data))[1]

    def wait(self, job, words):
        return wait_for(lambda: words in (page := self.researcher.page(job)) and page, 120)


class Run:
    def __init__(self, lab, **settings):
        self.lab, self.name = lab, f"run{next(numbers)}"
        (model := lab.site.folder / self.name).mkdir()
        self.model, usual = model, {"batch_size": 1, "seconds": 0, "fault": "none", "fits": 0}
        self.url = lab.submit(
            "/datasets/1/generate/?method=scripted", system=self.name, model=model, **usual | settings
        )

    def wait(self, words="ready for studies"):
        return self.lab.wait(self.url, words)

    def log(self):
        return self.lab.researcher.page(f"{self.url}log/")

    def outputs(self):
        rows = self.lab.researcher.page("/datasets/1/export/").splitlines()
        return sorted(row.split(",")[0] for row in rows if f",{self.name}," in row)


@pytest.fixture(scope="module")
def shared_lab(new_site):
    return Lab(new_site(with_data=False, SERVICE_API_KEY=KEY, **IMPATIENT))


@pytest.fixture
def lab(shared_lab):
    yield shared_lab
    for worker in shared_lab.site.started[1:]:
        worker.terminate()
        worker.wait(20)
        shared_lab.site.kill(worker)


def test_a_worker_killed_mid_job_resumes_with_exactly_the_missing_outputs(lab):
    worker, run = lab.worker(), lab.generate(seconds=0.6)
    run.wait("Generating: 4 of 10")
    child = psutil.Process(worker.pid).children()[0]
    lab.site.kill(worker)
    before = worked_out(run.model)
    assert 'class="tag queued"' in run.wait("No worker is taking")
    assert (run.outputs(), child.is_running() and child.status() != psutil.STATUS_ZOMBIE) == ([], False)
    lab.worker()
    run.wait()
    saved = int(re.search(r"(\d+) of 10 items are done already", run.log())[1])
    assert 4 <= saved <= len(before) < 10
    assert sorted(before[:saved] + worked_out(run.model)[len(before) :]) == run.outputs() == ITEMS


def test_a_stopped_worker_hands_its_job_to_another_at_once(lab):
    first, run = lab.worker(), lab.generate(seconds=0.5)
    run.wait("Generating: 1 of 10")
    first.terminate()
    assert first.wait(10) == 0
    assert "Its worker was stopped" in run.log()
    lab.worker()
    run.wait()
    assert run.outputs() == ITEMS


def test_a_message_delivered_twice_does_the_work_once(lab):
    run = lab.generate(seconds=0.2)
    lab.researcher.submit(f"{run.url}retry/")  # sends the message again
    lab.worker(), lab.worker()
    lab.researcher.submit(f"{run.url}retry/")
    run.wait()
    lab.researcher.submit(f"{run.url}retry/")
    lab.generate().wait()
    assert sorted(worked_out(run.model)) == run.outputs() == ITEMS
    assert run.log().count("Attempt") == 1


def test_a_broker_restart_loses_no_job(lab, request):
    lab.worker()
    running, waiting = lab.generate(seconds=0.4), lab.generate()
    running.wait("Generating")
    if "REDIS_URL" in lab.site.env:
        (redis := request.getfixturevalue("redis_server")).kill()
        meanwhile = lab.generate()
        assert "The broker is unreachable" in meanwhile.wait("note warning")
        redis.start()
    else:
        shutil.rmtree(lab.site.folder / "home" / "broker")
        meanwhile = lab.generate()
        wait_for((lab.site.folder / "home" / "broker").exists)
        (lab.site.folder / "home" / "broker" / "0_torn.cpu.msg").write_text('{"body": "')
    for run in (running, waiting, meanwhile):
        run.wait()
        assert sorted(worked_out(run.model)) == run.outputs() == ITEMS


def test_faults_in_a_job_leave_the_worker_standing(lab):
    lab.worker()
    refused, killed = (lab.generate(batch_size=8, fits=2, fault=fault) for fault in ("allocation", "killed"))
    crashing, leaking = lab.generate(fault="segfault"), lab.generate(fault="leak")
    for run in (refused, killed):
        run.wait()
        assert sorted(worked_out(run.model)) == run.outputs() == ITEMS
    assert "Going on with 2" in refused.log()
    assert "Halving the batch to 2" in killed.log()

    assert "kept stopping without getting any further" in crashing.wait('class="tag failed"')
    assert "Segmentation fault" in crashing.wait("Retry")
    assert "scripted.py" in crashing.log()
    assert crashing.outputs() == []

    assert "ConnectionError: [hidden] was refused" in leaking.wait("sending [hidden]")
    lab.site.run("backup", archive := lab.site.folder / "site.zip")
    with zipfile.ZipFile(archive) as parts:
        assert not [name for name in parts.namelist() if KEY.encode() in parts.read(name)]


def test_a_gpu_job_waits_aloud_for_a_gpu_worker(lab):
    lab.worker()
    run = lab.generate(queue="gpu")
    lab.generate().wait()
    assert "No worker with a GPU is running" in run.wait("queued")
    lab.worker("--queues", "gpu", CLAIMED_DEVICE="cuda")
    run.wait()
    options = ["--dataset", "data", "--method", "scripted", "--system", "sent", "--model", run.model]
    assert "Sent to a worker with a GPU" in lab.site.run("generate", *options).stderr


def test_a_comparison_whose_worker_is_killed_resumes_within_its_step(
    chat_server, tiny_encoder, tmp_path, request
):
    lab = Lab(site := LocalSite(tmp_path, **IMPATIENT))
    request.addfinalizer(site.kill)
    site.run("import_data", write_csv(tmp_path / "ed.csv", dialogue_rows()), "--dataset", "ed")
    worker = lab.worker()
    chat_server.answer = lambda _, number: number == 3 and site.kill(worker)
    settings = {
        "model": "mock",
        "api": chat_server.url,
        "concurrency": 1,
        "token_cap": 9999,
        "commonsense": "auto",
    }
    settings |= {"encoder": tiny_encoder, "bertscore_model": tiny_encoder, "bertscore_layer": 1}
    settings |= {"t5_model": "unused", "t5_epochs": 1, "t5_learning_rate": 1, "split": "test", "turns": ""}
    job = lab.submit("/datasets/2/compare/", name="fu", methods="few-shot", ks=2, **settings)
    wait_for(lambda: worker.poll() is not None, 120)
    lab.worker()
    lab.wait(job, "Table 3")
    assert len(chat_server.requests) == 4 + 1  # the one that was under way


def test_workers_on_other_machines_share_models_through_storage(
    new_postgres_database, redis_server, s3_variables, tiny_encoder, tmp_path, request
):
    stack = {"DATABASE_URL": new_postgres_database(), "REDIS_URL": redis_server.new_database()}
    site = LocalSite(tmp_path, **stack, **s3_variables, **IMPATIENT)
    request.addfinalizer(site.kill)
    lab = Lab(site)
    rows = [
        ["id", "emotion", "context", "ours"],
        *([n, "sad", "Bad day", "i felt sad today"] for n in range(3)),
    ]
    site.run("import_data", write_csv(tmp_path / "felt.csv", rows), "--dataset", "felt")

    trainer = lab.worker(EMPATHY_HOME=str(tmp_path / "first machine"))
    settings = {"epochs": 30, "learning_rate": 0.003, "batch_size": 8, "seed": 1, "max_tokens": 16}
    data = {"data_files": ("a.csv", write_csv(tmp_path / "a.csv", emotion_rows()).read_bytes())}
    job = lab.submit("/projects/1/train/", files=data, model=tiny_encoder, **settings)
    wait_for(lambda: "Epoch 2:" in lab.researcher.page(f"{job}log/"), 120)
    site.kill(trainer)
    shutil.rmtree(tmp_path / "first machine")
    lab.worker(EMPATHY_HOME=str(tmp_path / "second machine"))
    assert "steps are done already" in lab.wait(job, "Held-out quality")

    assert (
        site.json("score", "--dataset", "felt", "--metrics", "emotion")["systems"]["ours"]["emotion_accuracy"]
        == 1
    )
    download = lab.researcher.session.get(site.url + job.replace("jobs", "models") + "download/")
    assert "model.safetensors" in zipfile.ZipFile(io.BytesIO(download.content)).namelist()
    assert not list(tmp_path.rglob("*.safetensors"))

    site.run("backup", archive := tmp_path / "site.zip")
    restored = LocalSite(tmp_path / "restored")
    restored.run("restore", archive)
    assert (
        restored.json("score", tmp_path / "felt.csv", "--metrics", "emotion")["systems"]["ours"][
            "emotion_accuracy"
        ]
        == 1
    )
