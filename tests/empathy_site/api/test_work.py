"""A researcher's work from end to end. Where a command does the same, the two agree."""

import io
import json

import openpyxl
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart

from annotation.models import Dataset, Study, Upload
from generation.models import Job
from tests.crowds import CROWD, arrive
from tests.empathy_site.api.client import Api
from tests.factories import (
    POST,
    SENTENCES,
    emotion_rows,
    finish,
    make_study,
    mark_all,
    raters_of,
    run_job,
    team_study,
    write_csv,
)
from tests.prolific_server import TOKEN

SPEC = {"name": "pilot", "dataset": "data", "protocol": "rating", "systems": ["sysA", "sysB"]}


def test_a_file_is_imported_with_a_mapping_and_exported_as_it_came(api):
    content = b"key;Said;mine\n007;=1+1;NA\n"
    assert "no column for item_id" in api.upload("datasets/", name="d", files=content).json()["detail"]
    assert not Dataset.objects.exists() and not Upload.objects.exists()
    mapping = json.dumps({"item_id": "key", "context": "Said", "outputs": ["mine"]})
    first, again = (
        api.upload("datasets/", name="d", files=content, map=mapping, kind="null").json() for _ in range(2)
    )
    assert first == again and (first["items"], first["systems"]) == (1, ["mine"])
    row = json.loads(api.download(f"datasets/{first['id']}/export/?format=jsonl"))
    assert (row["item_id"], row["context"], row["response"]) == ("007", "=1+1", "NA")
    assert api.send("get", f"datasets/{first['id']}/export/")["Content-Type"] == "text/csv; charset=utf-8"
    assert api("patch", f"datasets/{first['id']}/", kind="posts")["kind"] == "posts"
    api("delete", f"datasets/{first['id']}/?confirm={first['name']}")
    assert api.all("datasets/") == []


def test_a_study_from_draft_to_report(api, dataset, as_json, command, client):
    sample = api("post", "samples/", dataset=dataset.pk, name="five", selection={"items": 5})
    draft = api("post", "studies/", **SPEC)
    path = f"studies/{draft['id']}/"
    api("put", path, **draft["spec"] | {"sample": sample["name"], "raters": ["x", "y"], "raters_per_item": 2})
    assert api("get", f"{path}check/")["size"]["answers"] == 10
    assert "sysA" not in str(api("get", f"{path}preview/"))
    assert [api("post", f"{path}{step}/")["state"] for step in ("launch", "pause", "resume")] == [
        "open",
        "paused",
        "open",
    ]
    assert "cannot be changed once" in api.refusal("put", path, **SPEC)
    primary = {"a": "sysA", "b": "sysB", "criterion": "empathy"}
    assert api("post", f"{path}amend/", reason="Forgotten", primary=primary)["spec"]["primary"] == primary
    finish(Study.objects.get())
    x, y = api.all(f"raters/?study={draft['id']}")
    assert (x["done"], client.get(x["link"]).status_code, api("get", path)["answers"]) == (5, 200, 10)
    assert api("get", f"{path}results/") == as_json("analyze", "--study", "pilot")
    assert api("get", f"{path}results/?level=interval")["agreement"][0]["level"] == "interval"
    assert api.download(f"{path}export/").decode() == command("export", "pilot")

    api("post", f"raters/{y['id']}/exclude/", reason="Too fast")
    assert (
        api("get", f"{path}results/")["raters"],
        api("post", "raters/", study=draft["id"], name="z")["tasks"],
    ) == (["x"], 5)
    assert api("post", f"raters/{x['id']}/revoke-link/")["link"] != x["link"]
    api("post", f"{path}close/")
    api("put", f"{path}datasheet/", ethics="Board 7")
    assert b"Board 7" in api.download(f"{path}report/?format=md")
    assert "Board 7" in client.get(api("put", f"{path}sharing/", shared=True)["report_link"]).text
    assert [one["action"] for one in api.all(f"events/?study={draft['id']}")][:5] == [
        "launched",
        "paused",
        "resumed",
        "amended",
        "excluded",
    ]


def test_an_offline_raters_workbook_goes_out_and_comes_back(api, dataset):
    rater = make_study(dataset, "rating", most_supportive=False, items=1).raters.first()
    book = openpyxl.load_workbook(io.BytesIO(api.download(f"raters/{rater.pk}/workbook/")))
    book.active["E2"], book.active["F2"] = "453", "4,5,3"
    book.save(filled := io.BytesIO())
    form = encode_multipart(BOUNDARY, {"file": SimpleUploadedFile("a.xlsx", filled.getvalue())})
    reply = api.client.put(f"/api/v1/raters/{rater.pk}/workbook/", form, MULTIPART_CONTENT)
    assert reply.json() == {"detail": "Saved 1 answer of rater-1."}


def test_a_lead_runs_rounds_and_settles_the_gold_set(api, project):
    study = team_study(project)
    first, second = api.all(f"rounds/?study={study.pk}")
    for rater, sentence in zip(raters_of(study), [0, 0, 1], strict=True):
        mark_all(rater, 0, count=1)
        mark_all(rater, sentence)
    assert api.all("pairs/") == []  # marks are hidden while their round is open
    api("post", f"rounds/{first['id']}/close/")
    assert api("get", f"studies/{study.pk}/round-agreement/")["rounds"][0]["number"] == 1
    assert api("post", f"rounds/{first['id']}/accept/") == {"detail": "Added 1 pair to the gold set."}
    (disputed,) = api.all("pairs/?undecided=true")
    assert (disputed["text"], disputed["marks"]["majority"]) == (POST, SENTENCES[:1])
    assert api("post", f"pairs/{disputed['id']}/comments/", text="Both.")["comments"][0]["author"] == "owner"
    path = f"pairs/{disputed['id']}/decision/"
    assert api("put", path, spans=SENTENCES[:2])["marks"]["gold"] == SENTENCES[:2]
    assert "decided elsewhere" in api.refusal("put", path, outcome="no_cause")
    assert len(api.download(f"studies/{study.pk}/export/?table=gold&format=jsonl").splitlines()) == 2

    assert api("put", f"studies/{study.pk}/guidelines/", text="Mark less.") == {"version": 2}
    api("post", "raters/", study=study.pk, name="d")
    api("put", f"studies/{study.pk}/quotas/", quotas={"a": 0, "b": 0, "c": 0})
    assert api("post", f"rounds/{second['id']}/open/")["state"] == "open"
    assert api.all("raters/?name=d")[0]["tasks"] == 4


def test_jobs_are_started_followed_and_read(api, dataset, tiny_model, as_json):
    run = {"method": "zero-shot", "system": "tiny", "settings": {"model": tiny_model, "max_new_tokens": 3}}
    job = api("post", f"datasets/{dataset.pk}/generate/", **run)
    path = f"jobs/{job['id']}/"
    assert "is queued, so it has no result" in api.refusal("get", f"{path}result/")
    assert [api("post", f"{path}{step}/")["state"] for step in ("cancel", "retry")] == ["cancelled", "queued"]
    run_job(Job.objects.get())
    assert (api("get", path)["state"], len(api.all("responses/?system=tiny"))) == ("done", 6)

    job = api("post", f"datasets/{dataset.pk}/score/", metrics=["bleu", "distinct"])
    run_job(Job.objects.get(pk=job["id"]))
    printed = as_json("score", "--dataset", "data", "--metrics", "bleu,distinct")
    assert api("get", f"jobs/{job['id']}/result/")["systems"] == printed["systems"]
    rows = api.table(f"jobs/{job['id']}/export/")
    assert {row["system"] for row in rows} >= {"sysA", "tiny"}


def test_a_model_is_trained_on_an_uploaded_file(api, tiny_encoder, tmp_path):
    content, settings = (
        write_csv(tmp_path / "e.csv", emotion_rows()).read_bytes(),
        {"model": tiny_encoder, "epochs": 1},
    )
    (pk,) = api.upload("models/", method="emotion", files=content, settings=json.dumps(settings)).json()[
        "jobs"
    ]
    run_job(Job.objects.get(pk=pk))
    assert [(one["id"], one["task"]) for one in api.all("models/")] == [(pk, "emotion")]
    assert b"safetensors" in api.download(f"models/{pk}/download/")


def test_the_planner_and_the_methods_are_those_of_the_commands(project, dataset, as_json):
    api, pilot = Api(role="read-only"), finish(make_study(dataset, "rating"))
    assert api("post", "plan/", difference=0.3) == as_json("plan", "--difference", 0.3)
    assert api("post", "plan/", difference=1.5, pilot=pilot.pk) == as_json(
        "plan", "--difference", 1.5, "--pilot", pilot.name
    )
    assert api("get", "methods/")["generators"] == as_json("generate", "--list")


def test_a_crowd_is_paid_for_what_the_ledger_showed_and_only_once(api, dataset, prolific):
    study = make_study(dataset, crowd=CROWD)
    arrive(study, "good").answer()
    prolific.submissions = [
        {"id": "s1", "participant_id": "good", "status": "AWAITING REVIEW", "study_code": "C0DE"}
    ]
    path, own = f"pay/{study.pk}/", {"prolific_token": TOKEN}
    api("patch", path, reward="0.90", bonus=0.3, prolific_study="study1")
    stale = api("get", path)["fingerprints"]["approval"]
    api("post", f"{path}refresh/", **own)
    assert "has changed" in api.refusal("post", f"{path}approve/", fingerprint=stale, **own)
    seen = api("get", path)["fingerprints"]["approval"]
    assert api("post", f"{path}approve/", fingerprint=seen, **own) == {"detail": "Approved 1 submission."}
    batch = api("post", f"{path}set-up-bonuses/", **own)
    assert api("post", f"{path}pay-bonuses/", batch=batch["batch"], **own)["detail"].startswith("Paid £0.40")
    assert "not sent again" in api.refusal("post", f"{path}pay-bonuses/", batch=batch["batch"], **own)


def test_exported_judgments_come_back_as_a_study_with_the_same_results(api, dataset):
    first = finish(make_study(dataset))
    files = api.download(f"studies/{first.pk}/export/")
    second = api.upload("studies/import-judgments/", name="again", dataset="data", files=files).json()
    before, after = (api("get", f"studies/{pk}/results/")["preferences"] for pk in (first.pk, second["id"]))
    assert (second["state"], after) == ("closed", before)
    assert {one["link"] for one in api.all(f"raters/?study={second['id']}")} == {None}
    api("delete", f"studies/{second['id']}/?confirm=again")
    assert len(api.all("studies/")) == 1
