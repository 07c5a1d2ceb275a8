import os
import signal

import requests

from benchmarks.harm import alive
from tests.local_site import Researcher, wait_for
from tests.services.stacks import only_on


def test_serve_runs_the_demo_and_a_worker_on_loopback_and_ctrl_c_stops_everything(new_site):
    site = new_site(with_data=False)
    researcher = Researcher(site.start("--demo"))
    assert requests.get(f"{site.url}/healthz").status_code == 200
    assert "Warm beats Practical" in researcher.page("/studies/3/results/")
    researcher.submit("/datasets/1/score/", metrics=["bleu"], systems=["Warm"], tokenize="normalized")
    wait_for(lambda: "BLEU-4" in researcher.page("/jobs/1/"))
    assert "Cannot listen" in site.run("serve", "--port", site.port, check=False).stderr

    processes = site.processes()
    assert {os.getpgid(process.pid) for process in alive(processes)} == {site.server.pid}
    listening = {c.laddr.ip for p in alive(processes) for c in p.net_connections() if c.status == "LISTEN"}
    assert listening == {"127.0.0.1"}
    os.killpg(site.server.pid, signal.SIGINT)
    assert site.server.wait(15) == 0
    wait_for(lambda: not alive(processes), 10)
    assert "Traceback" not in site.log.read_text()


@only_on("sqlite")
def test_generation_resumes_after_its_process_is_killed(new_site, tiny_model):
    site = new_site()
    researcher = Researcher(site.start())
    settings = {"instruction": "Be kind.", "max_new_tokens": 60, "temperature": 0, "batch_size": 1}
    researcher.submit("/datasets/1/generate/", system="new", model=tiny_model, **settings)
    wait_for(lambda: 'class="reply"' in researcher.page("/jobs/1/"))
    (child,) = (process for process in alive(site.processes()) if "run_job" in process.cmdline())
    child.kill()
    assert "new" not in {row["system"] for row in site.export("--dataset", "data")}
    wait_for(lambda: "ready for studies" in researcher.page("/jobs/1/"), 120)
    assert sum(row["system"] == "new" for row in site.export("--dataset", "data")) == 40


@only_on("postgresql and redis")
def test_generate_runs_without_serve_and_reports_a_failure(new_site, tiny_model, tmp_path):
    site = new_site()
    options = ["generate", "--dataset", "data", "--method", "zero-shot", "--system", "new", "--limit", 3]
    failed = site.run(*options, "--model", tmp_path, check=False)
    assert (failed.returncode, "Could not load" in failed.stderr, "Traceback" in failed.stderr) == (
        1,
        True,
        False,
    )
    assert site.json(*options, "--model", tiny_model)["responses"] == 3
