"""Wall time of the API requests that write, and whose work grows with the data."""

import time
from typing import Any

from annotation.pacing import AT_WORK_FOR
from benchmarks.filled_site import FilledSite
from benchmarks.workload import RATERS, SYSTEMS, write_texts
from tests.local_site import Researcher


def time_writes(made: FilledSite, researcher: Researcher, posts: int, sets: int) -> None:
    """It closes and deletes studies, so it comes last."""

    def call(name: str, method: str, path: str, **request: Any) -> Any:
        start, address = time.perf_counter(), f"{researcher.base}/api/v1/{path}"
        if not (reply := researcher.session.request(method, address, **request)).ok:
            raise RuntimeError(f"{path}: {reply.status_code} {reply.text}")
        if method != "GET":
            made.seconds[f"API: {name}"] = time.perf_counter() - start
        return reply.content and reply.json()

    def post(name: str, path: str, /, **body: Any) -> Any:
        return call(name, "POST", path, json=body)

    def first(path: str) -> int:
        return int(call("", "GET", path)["results"][0]["id"])

    time.sleep(AT_WORK_FOR.total_seconds())  # or long writes would pause for the raters
    outputs = write_texts(made.site.folder / "system.csv", ["E"], (["", f"Reply {n}."] for n in range(posts)))
    with outputs.open("rb") as file:
        call("add a system", "POST", "datasets/", data={"name": "data"}, files={"files": file})
    post("save a sample", "samples/", dataset=1, name="drawn", selection={"items": sets})
    spec = {"protocol": "rating", "dataset": "data", "systems": SYSTEMS, "raters": RATERS, "items": sets}
    study = f"studies/{post('make a draft', 'studies/', name='another', **spec)['id']}/"
    post("launch", f"{study}launch/")
    for step in ("pause", "resume"):
        post(step, f"studies/1/{step}/")
    post("amend", "studies/1/amend/", reason="A benchmark", exclusion_rules=["Too fast"])
    rater = f"raters/{first('raters/?study=1')}/"
    post("exclude a rater", f"{rater}exclude/", reason="Too fast")
    post("reinstate them", f"{rater}reinstate/")
    post("erase them", f"{rater}erase/", confirm=RATERS[0])
    post("add a rater in their place", "raters/", study=1, name="newcomer")
    post("close", "studies/3/close/")
    post("accept unanimous pairs as gold", f"rounds/{first('rounds/?study=3')}/accept/")
    call("delete a study", "DELETE", "studies/3/?confirm=cause")
    call("delete its dataset", "DELETE", "datasets/2/?confirm=posts")
