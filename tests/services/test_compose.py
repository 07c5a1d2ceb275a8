"""The commands, variables and health checks of docker-compose.yml, run without Docker.

Only names and ports change: each service is on loopback, and the volume is a folder.
"""

import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
import requests
import yaml

from tests.factories import corpus_rows, write_csv
from tests.local_services import find_initdb, running_postgres
from tests.local_site import COMMAND, LocalSite, free_port, wait_for
from tests.programs import need
from tests.services.clients import PAIR, Rater

ROOT = Path(__file__).parents[2]
WRITTEN = (ROOT / "docker-compose.yml").read_text()


def services(variables, places=()):
    def value(found):
        name, sign, rest = found.groups()
        return variables[name] if sign == "?" else variables.get(name, rest)

    text = WRITTEN
    for place, here in places:
        assert place in text
        text = text.replace(place, here)
    return yaml.safe_load(re.sub(r"\$\{(\w+):([-?])([^}]*)\}", value, text))["services"]


def test_every_service_is_checked_and_restarted_and_only_the_proxy_is_exposed():
    found = services({"POSTGRES_PASSWORD": "chosen", "EMPATHY_URL": "https://study.example.org"})
    assert set(found) == {"proxy", "web", "worker", "gpu-worker", "postgres", "redis"}
    assert all(one["healthcheck"] and one["restart"] for one in found.values())
    assert [name for name, one in found.items() if "ports" in one] == ["proxy"]
    assert [name for name, one in found.items() if "profiles" in one] == ["gpu-worker"]
    secrets = {
        value
        for one in found.values()
        for name, value in one.get("environment", {}).items()
        if re.search("KEY|TOKEN|SECRET|PASSWORD", name)
    }
    assert secrets == {"chosen", None}
    assert re.search(r"^USER site$", (ROOT / "Dockerfile").read_text(), re.MULTILINE)


class Stack:
    def __init__(self, folder, cleanup):
        self.folder, self.https, self.http = folder, free_port(), free_port()
        self.url, self.site, redis = f"https://localhost:{self.https}", LocalSite(folder), free_port()
        chosen = {"POSTGRES_PASSWORD": "c0ffee", "EMPATHY_URL": self.url}
        own = services(chosen)["postgres"]["environment"]
        initdb = need(find_initdb(), "PostgreSQL (services suite)")
        postgres = cleanup.enter_context(
            running_postgres(initdb, None, own["POSTGRES_USER"], own["POSTGRES_PASSWORD"])
        )
        cleanup.callback(self.site.kill)
        names = [("0.0.0.0", "127.0.0.1")]
        names += [
            ("@postgres:", "@127.0.0.1:"),
            ("//redis:", "//127.0.0.1:"),
            ("UPSTREAM: web", "UPSTREAM: 127.0.0.1"),
        ]
        ports = [("5432", postgres.port), ("6379", redis), ("8000", self.site.port)]
        # By way of placeholders, since one port's number may be part of another's.
        self.services = services(
            chosen,
            [*names, *((old, f"<{n}>") for n, (old, _) in enumerate(ports))]
            + [(f"<{n}>", str(new)) for n, (_, new) in enumerate(ports)],
        )
        self.site.env |= self.variables("web")

    def variables(self, name):
        return {key: value or "" for key, value in self.services[name].get("environment", {}).items()}

    def start(self, name, *command, **more):
        env = self.site.env | self.variables(name) | more
        with (self.folder / f"{name}.log").open("w") as log:
            started = subprocess.Popen(
                command,
                env=env,
                cwd=ROOT if "build" in self.services[name] else self.folder,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.site.started.append(started)
        return started

    def healthy(self, name):
        _, program, *arguments = self.services[name]["healthcheck"]["test"]
        command = {"empathy-site": COMMAND, "python": [sys.executable]}.get(program, [program])
        env = self.site.env | self.variables(name)
        return subprocess.run([*command, *arguments], env=env, capture_output=True).returncode == 0

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    def start_proxy(self):
        """On loopback, with a certificate that Caddy issues itself for localhost. Returns its root."""
        local = f"{{\n\tdefault_bind 127.0.0.1\n\thttp_port {self.http}\n\thttps_port {self.https}\n"
        (self.folder / "Caddyfile").write_text((ROOT / "Caddyfile").read_text().replace("{\n", local, 1))
        places = dict.fromkeys(["XDG_DATA_HOME", "XDG_CONFIG_HOME"], str(self.folder))
        self.start("proxy", need(shutil.which("caddy"), "Caddy"), "run", "--config", "Caddyfile", **places)
        wait_for(lambda: list(self.folder.glob("caddy/certificates/local/localhost/*.json")))
        return str(self.folder / "caddy/pki/authorities/local/root.crt")


@pytest.fixture
def stack(tmp_path, monkeypatch):
    with ExitStack() as cleanup:
        stack = Stack(tmp_path, cleanup)
        stack.start("redis", *stack.services["redis"]["command"], "--bind", "127.0.0.1")
        wait_for(lambda: stack.healthy("postgres") and stack.healthy("redis"))
        assert not stack.healthy("web")
        # Together, as Compose starts them: both meet an empty database.
        stack.running = {
            name: stack.start(name, *COMMAND, *stack.services[name]["command"]) for name in ("web", "worker")
        }
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", stack.start_proxy())
        wait_for(lambda: "Ctrl-C" in stack.log("web"))
        wait_for(lambda: stack.healthy("web") and stack.healthy("worker"))
        yield stack


def test_a_study_and_a_job_run_through_the_proxy(stack):
    site, url, browser = stack.site, stack.url, requests.Session()
    home = browser.get(re.search(r"https://\S+/sign-in/\S+", stack.log("web"))[0])
    assert (home.url, "Sign out" in home.text) == (f"{url}/", True)
    assert {(c.name, c.secure, c.has_nonstandard_attr("HttpOnly")) for c in browser.cookies} == {
        ("sessionid", True, True),
        ("csrftoken", True, True),
    }
    plain = requests.get(f"http://localhost:{stack.http}/", allow_redirects=False)
    assert plain.headers["Location"].startswith("https://localhost")
    told = requests.get(f"{site.url}/sign-in/", headers={"X-Forwarded-Proto": "http"}, allow_redirects=False)
    assert told.headers["Location"] == f"{url}/sign-in/"
    assert requests.get(f"{url}/projects/1/").url == f"{url}/sign-in/?next=/projects/1/"

    site.run("import_data", write_csv(stack.folder / "data.csv", corpus_rows(4)), "--dataset", "data")
    site.launch(name="s", raters=["r"], **PAIR)
    (link,) = set(re.findall(rf"{url}/r/\w+/", browser.get(f"{url}/studies/1/").text))
    rater = Rater(link)
    rater.answer_all()
    assert len(browser.get(f"{url}/studies/1/export/").text.splitlines()) == 1 + 4 * 3

    form = {
        "csrfmiddlewaretoken": browser.cookies["csrftoken"],
        "metrics": "bleu",
        "systems": "sysA",
        "tokenize": "normalized",
    }
    score = f"{url}/datasets/1/score/"
    assert browser.post(score, form, headers={"Origin": "https://elsewhere.example"}).status_code == 403
    assert browser.post(score, form, headers={"Origin": url}).url == f"{url}/jobs/1/"
    wait_for(lambda: "BLEU-4" in browser.get(f"{url}/jobs/1/").text)
    assert "Traceback" not in stack.log("web") + stack.log("worker")

    site.env["EMPATHY_URL"] = "https://study.example.org"
    assert "no issues" in site.run("check", "--deploy", "--fail-level", "WARNING").stdout
