"""Each operation that starts a job, run to its end and read back."""

import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from generation.models import Job
from tests.chat_server import like_the_raters
from tests.factories import finish, make_dataset, make_study, raters_of, run_job, write_csv
from tests.feelings import mark_the_feelings, posts_with_one_cause
from tests.lora_data import DICTIONARY, cause_rows, post_rows


@pytest.fixture
def result(api, command):
    """Runs the job of a reply, and its steps, and reads its result."""

    def result(job):
        assert "id" in job, job
        assert run_job(Job.objects.get(pk=job["id"])).error == ""
        assert api("get", f"jobs/{job['id']}/")["state"] == "done"
        return api("get", f"jobs/{job['id']}/result/")

    return result


@pytest.fixture
def chat(chat_server, tiny_encoder):
    return {"model": "mock", "api": chat_server.url, "encoder": tiny_encoder}


def test_a_method_is_tried_counted_run_and_audited(api, dialogues, chat, chat_server, result):
    path, run = f"datasets/{dialogues.pk}/", {"method": "few-shot-causality", "settings": chat}
    counted = result(api("post", f"{path}generate/", system="new", count_tokens=True, **run))
    assert counted["requests"] > 0 == len(chat_server.requests)
    tried = result(api("post", f"{path}try-method/", message="I lost it", **run))
    assert (tried["text"][:5], tried["details"]["reaction"]) == ("Reply", "sorry")
    assert api.all("systems/?name=new") == []
    result(api("post", f"{path}generate/", system="new", **run))
    for source in ("inferred", "reasoned"):
        study = api("post", f"{path}audit/", system="new", source=source)
        assert (study["state"], study["spec"]["systems"]) == ("draft", ["intents", "reactions"])
    assert "to comfort" in str(api("get", f"studies/{study['id']}/preview/"))
    assert api("post", f"studies/{study['id']}/launch/")["seats"] == 3 * study["spec"]["items"]


def test_a_comparison_is_counted_and_run(api, dialogues, chat, chat_server, tiny_t5, result):
    settings = chat | {"t5_model": tiny_t5, "bertscore_model": chat["encoder"], "bertscore_layer": 1}
    path = f"datasets/{dialogues.pk}/compare/"
    asked = {"name": "fu", "methods": ["few-shot", "few-shot-causality"], "settings": settings}
    counted = result(api("post", path, count_tokens=True, **asked))
    found = result(job := api("post", path, **asked))
    assert len(chat_server.requests) == counted["requests"]
    assert (found["tables"][0]["title"][:7], found["tables"][0]["items"]) == ("Table 1", 4)
    assert {step["state"] for step in api.all(f"jobs/?parent={job['id']}")} == {"done"}
    assert [one["pk"] for one in found["studies"]] == [one["id"] for one in api.all("studies/")] != []


def test_an_ablation_takes_uploaded_causes_and_a_lexicon(
    api, project, tiny_model, tiny_t5, idioms, result, tmp_path
):
    path = f"datasets/{make_dataset(project, post_rows(), 'posts').pk}/"
    causes = write_csv(tmp_path / "causes.csv", cause_rows()).read_bytes()
    assert "30 posts" in api.upload(f"{path}causes/", file=causes).json()["detail"]
    settings = {"model": tiny_model, "detector_model": tiny_t5, "max_new_tokens": 2}
    settings |= {"control": False, "examples": 2}
    lexicon = SimpleUploadedFile("own.dic", DICTIONARY)
    found = result(
        api.upload(f"{path}ablate/", name="lee", settings=json.dumps(settings), lexicon=lexicon).json()
    )
    scores, words, _ = found["tables"]
    assert (len(scores["rows"]), words["rows"][0]["cells"][0]["value"]) == (5, pytest.approx(100 / 8))
    assert [one["protocol"] for one in api.all("studies/")] == ["rating"]

    first, *others = api.all("models/")
    api("delete", f"models/{first['id']}/")
    assert (api.all("models/"), len(api("get", path)["systems"])) == (others, 6)


def test_figures_are_detected_corrected_and_shown_in_training_text(api, posts, tiny_t5, idioms, result):
    path, settings = f"datasets/{posts.pk}/", {"detector_model": tiny_t5}
    assert result(api("post", f"{path}detect/", settings=settings))["figure_counts"][0]["counts"][0] == 30
    tag = api.all("figure-tags/?figure=idiom&detected=true")[0]
    assert api("patch", f"figure-tags/{tag['id']}/", present=False)["corrected_by"] == "owner"
    assert str(api.table(f"{path}export/?table=figures")).count("<idiom>") == 29
    training = {"method": "lora-figurative", "dataset": posts.pk, "settings": settings}
    (pk,) = api("post", "models/", preview=True, **training)["jobs"]
    result({"id": pk})
    assert "<idiom>" in str(api.table(f"jobs/{pk}/export/"))


def test_words_are_counted_with_an_uploaded_lexicon(api, dataset, result):
    lexicon = SimpleUploadedFile("own.dic", DICTIONARY)
    found = result(api.upload(f"datasets/{dataset.pk}/score/", metrics="words", lexicon=lexicon).json())
    assert "tone_pos" in str(found["systems"])


def test_a_model_judges_a_study(api, dataset, chat_server, result):
    study, chat_server.answer = finish(make_study(dataset)), like_the_raters
    job = api("post", f"studies/{study.pk}/judge/", settings={"model": "mock", "api": chat_server.url})
    found, (judge,) = result(job), api("get", f"studies/{study.pk}/judges/")["judges"]
    assert (judge["screens"], judge["criteria"][0]["order_consistency"]) == (12, 1)
    assert {name: found[name] for name in judge} == judge
    assert {row["model_labelled"] for row in api.table(f"jobs/{job['id']}/export/")} == {"1"}


def test_a_detector_is_trained_tags_posts_and_suggests(api, project, result):
    rows = [[key, " ".join(sentences), "hugs"] for key, sentences, _ in posts_with_one_cause(30)]
    dataset = make_dataset(project, [["id", "post", "reference"], *rows])
    rounds = [{"kind": "shared", "posts": 25}, {"kind": "split", "overlap": 0}]
    study = make_study(dataset, "cause", raters=["a", "b"], rounds=rounds)
    mark_the_feelings(study)
    first, second = (f"rounds/{one['id']}/" for one in api.all("rounds/"))
    api("post", f"{first}close/")
    api("post", f"{first}accept/")
    trained = result(api("post", f"studies/{study.pk}/train-detector/"))
    assert trained["held_out"]["detector"]["f1"]["value"] == 1
    assert result(api("post", f"datasets/{dataset.pk}/tag/"))["posts"] == 5
    assert len(api.table(f"datasets/{dataset.pk}/export/?table=predicted-causes")) == 5
    api("post", f"{second}open/")
    assert api("put", f"{second}suggestions/", on=True)["suggestions"]
    assert raters_of(study)[-1].task()["suggested"]


def test_a_waiting_job_is_moved_and_a_cancelled_one_discarded(api, dataset):
    job = api("post", f"datasets/{dataset.pk}/generate/", method="zero-shot", system="new", queue="gpu")
    path = f"jobs/{job['id']}/"
    assert (job["queue"], api("post", f"{path}move-to-cpu/")["queue"]) == ("gpu", "cpu")
    assert "Only a failed or cancelled" in api.refusal("delete", path)
    api("post", f"{path}cancel/")
    api("delete", path)
    assert api.all("jobs/") == []
