"""Wall time of the API requests that write.

Left out are those that wait for Prolific, and those that need a trained model or a draft with a finding.
"""

import time
from dataclasses import dataclass
from typing import Any

from annotation.pacing import AT_WORK_FOR
from benchmarks.filled_site import FilledSite
from benchmarks.workload import RATERS, SYSTEMS, write_texts
from tests.local_site import Researcher


@dataclass(frozen=True)
class Api:
    made: FilledSite
    researcher: Researcher

    def call(self, name: str, method: str, path: str, **request: Any) -> Any:
        """A request with a name is timed."""
        start, address = time.perf_counter(), f"{self.researcher.base}/api/v1/{path}"
        if not (reply := self.researcher.session.request(method, address, **request)).ok:
            raise RuntimeError(f"{path}: {reply.status_code} {reply.text}")
        if name:
            self.made.seconds[f"API: {name}"] = time.perf_counter() - start
        return reply.content and reply.json()

    def post(self, name: str, path: str, /, **body: Any) -> Any:
        return self.call(name, "POST", path, json=body)

    def put(self, name: str, path: str, /, **body: Any) -> Any:
        return self.call(name, "PUT", path, json=body)

    def first(self, path: str) -> int:
        return int(self.call("", "GET", path)["results"][0]["id"])


def time_writes(made: FilledSite, researcher: Researcher, posts: int, sets: int) -> None:
    """It closes and deletes studies, so it comes last."""
    api = Api(made, researcher)
    time.sleep(AT_WORK_FOR.total_seconds())  # or long writes would pause for the raters
    _dataset(api, posts, sets)
    _new_study(api, sets)
    _running_study(api)
    _jobs(api)
    _cause_study(api)
    _project(api)


def _project(api: Api) -> None:
    project = api.post("make a project", "projects/", name="another")["id"]
    invitation = api.post("invite", "invitations/", project=project)["id"]
    api.call("revoke an invitation", "DELETE", f"invitations/{invitation}/")
    api.post("plan", "plan/", difference=0.3, pilot=1)


def _dataset(api: Api, posts: int, sets: int) -> None:
    replies = (["", f"Reply {n}."] for n in range(posts))
    with write_texts(api.made.site.folder / "system.csv", ["E"], replies).open("rb") as file:
        api.call("add a system", "POST", "datasets/", data={"name": "data"}, files={"files": file})
    api.call("", "POST", "datasets/", data={"name": "one"}, files={"files": ("a.csv", "id,text\n1,Hello.")})
    unused = f"datasets/{api.first('datasets/?name=one')}/"
    api.call("change a dataset's kind", "PATCH", unused, json={"kind": "posts"})
    api.post("save a sample", "samples/", dataset=1, name="drawn", selection={"items": sets})


def _new_study(api: Api, sets: int) -> None:
    spec = {"name": "another", "protocol": "rating", "dataset": "data", "systems": SYSTEMS, "items": sets}
    spec |= {"raters": RATERS, "crowd": {"completion_code": "C0DE"}, "steps": {"consent": "I agree."}}
    number = api.post("make a draft", "studies/", **spec)["id"]
    api.put("replace a draft", study := f"studies/{number}/", **spec, seed=2)
    api.post("launch", f"{study}launch/")
    api.put("change the consent form", f"{study}consent/", text="I do agree.")
    api.post("revoke the crowd link", f"{study}revoke-crowd-link/")
    api.call("set the pay", "PATCH", f"pay/{number}/", json={"reward": 2})
    lines = (f"s{n},p{n},APPROVED,C0DE\n" for n in range(1000))
    export = "Submission id,Participant id,Status,Completion code\n" + "".join(lines)
    api.call(
        "reconcile 1,000 submissions", "POST", f"pay/{number}/reconcile/", files={"file": ("a.csv", export)}
    )


def _running_study(api: Api) -> None:
    for step in ("pause", "resume"):
        api.post(step, f"studies/1/{step}/")
    api.post("amend", "studies/1/amend/", reason="A benchmark", exclusion_rules=["Too fast"])
    api.put("write the datasheet", "studies/1/datasheet/", raters="Simulated.")
    api.put("share the report", "studies/1/sharing/", shared=True)
    rater = f"raters/{api.first('raters/?study=1')}/"
    api.post("revoke a rater's link", f"{rater}revoke-link/")
    api.put("give their work to a member", f"{rater}member/", username="")
    api.post("exclude a rater", f"{rater}exclude/", reason="Too fast")
    api.post("reinstate them", f"{rater}reinstate/")
    api.post("erase them", f"{rater}erase/", confirm=RATERS[0])
    api.post("add a rater in their place", "raters/", study=1, name="newcomer")
    api.call("", "GET", "studies/1/results/")
    api.post("close", "studies/1/close/")
    api.call("results after closing", "GET", "studies/1/results/")


def _jobs(api: Api) -> None:
    """They go to the GPU's queue and are cancelled, so only the request is timed."""
    starts: dict[str, tuple[str, dict[str, Any]]] = {
        "generate": ("datasets/1/generate/", {"method": "zero-shot", "system": "F"}),
        "try a method": ("datasets/1/try-method/", {"method": "zero-shot", "message": "I am sad."}),
        "score": ("datasets/1/score/", {"metrics": ["bleu"], "tokenize": "whitespace"}),
        "judge": ("studies/2/judge/", {}),
        "train an adapter": ("models/", {"method": "lora-plain", "dataset": 1}),
    }
    for name, (path, body) in starts.items():
        api.post(f"start a job: {name}", path, queue="gpu", **body)
        job = f"jobs/{api.first('jobs/?state=queued')}/"
        api.post("cancel a job", f"{job}cancel/")
        api.call("delete a job", "DELETE", job)


def _cause_study(api: Api) -> None:
    api.put("publish guidelines", "studies/3/guidelines/", text="Mark the causes.")
    api.post("close a cause study", "studies/3/close/")
    pair = f"pairs/{api.first('pairs/?study=3')}/"
    api.post("comment on a pair", f"{pair}comments/", text="Is there a cause?")
    api.put("decide a pair", f"{pair}decision/", outcome="no_cause")
    api.post("accept unanimous pairs as gold", f"rounds/{api.first('rounds/?study=3')}/accept/")
    api.call("delete a study", "DELETE", "studies/3/?confirm=cause")
    api.call("delete its dataset", "DELETE", "datasets/2/?confirm=posts")
