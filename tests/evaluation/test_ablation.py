import json

import pytest
from django.core.management import CommandError

from annotation.models import Response, Study
from annotation.studies import lifecycle
from annotation.studies.drafting import save_draft
from generation.models import Job
from tests.factories import RaterClient, finish
from tests.lora_data import DICTIONARY

LABELS = ["zero-shot", "lora-plain", "lora-cause", "lora-figurative", "lora-combined", "random-cause control"]
TAGGED = "<idiom>Hang in there.</idiom> <metaphor Rain passes.</hyper"


@pytest.fixture
def ablate(posts, as_json, tiny_model, tiny_t5, idioms):
    def ablate(*options):
        models = ["--model", tiny_model, f"--set=detector_model={tiny_t5}", "--set=max_new_tokens=12"]
        return as_json("ablate", "--dataset", "posts", "--name", "lee", *models, *options)

    return ablate


def test_one_action_runs_the_whole_ablation_and_resumes(researcher, posts, ablate, monkeypatch, tmp_path):
    from generation import causal_model
    from generation.lora import training

    (dictionary := tmp_path / "own.dic").write_bytes(DICTIONARY)
    perform, loads, load = training.perform, [], causal_model.CausalModel.__init__
    with monkeypatch.context() as patched:
        patched.setattr(
            training, "perform", lambda a: perform(a) if a.job.spec["method"] != "lora-combined" else 1 / 0
        )
        with pytest.raises(CommandError, match="The step “Train lora-combined” stopped"):
            ablate("--lexicon", dictionary)
    finished = set(Job.objects.filter(state="done").values_list("pk", "attempt"))
    causal_model._shared.clear()
    monkeypatch.setattr(
        causal_model.CausalModel, "__init__", lambda *given: loads.append(type(given[0])) or load(*given)
    )
    result = ablate("--lexicon", dictionary)
    assert len(finished) == 4 and finished < set(
        Job.objects.filter(state="done").values_list("pk", "attempt")
    )
    assert loads.count(causal_model.CausalModel) == 1  # for six systems and their perplexities

    tested = set(Response.objects.filter(system__name__startswith="lee ").values_list("item", flat=True))
    trained = [set(job.items) for job in Job.objects.filter(kind="lora")]
    assert (len(tested), len(trained), len(trained[0])) == (6, 5, 24)
    assert all(own == trained[0] and own.isdisjoint(tested) for own in trained)

    scores, words, differences = result["tables"]
    perplexity = {row["label"]: row["cells"][0]["value"] for row in scores["rows"]}
    assert list(perplexity) == LABELS and max(perplexity.values()) == perplexity["zero-shot"]
    assert [row["caveats"] for row in scores["rows"][1:3]] == [[], ["imported gold causes"]]
    for row in differences["rows"]:
        a, b = row["label"].split(" − ")
        assert row["cells"][0]["value"] == pytest.approx(perplexity[a] - perplexity[b])
    assert [(cell["value"], cell["beside"]) for cell in words["rows"][0]["cells"]] == [
        (pytest.approx(100 / 8), "paper 3.495"),
        (pytest.approx(100 / 8), "paper 6.910"),
    ]
    assert result["figure_counts"][0]["counts"] == [24, 24, 0, 24]
    spec = Study.objects.get().spec
    assert (spec.protocol, spec.items, set(spec.systems)) == (
        "rating",
        3,
        {f"lee {label}" for label in LABELS[1:5]},
    )
    page = researcher.get(Job.objects.get(kind="ablation").get_absolute_url()).text
    assert all(
        text in page for text in ("Table 2", "paper 8.980", "lora-cause − random-cause control", "49.2%")
    )
    with pytest.raises(CommandError, match="already has a sample or systems named “lee”"):
        ablate()


def test_no_tag_reaches_a_rater_or_a_metric(researcher, posts, ablate, as_json, monkeypatch):
    from generation.causal_model import CausalModel

    def complete(self, prompts, *settings):
        return [
            (TAGGED if "<idiom>" in prompt.text else "Hang in there. Rain passes.", False)
            for prompt in prompts
        ]

    monkeypatch.setattr(CausalModel, "complete", complete)
    result = ablate("--set=control=false", "--set=examples=4")
    assert Response.objects.filter(details__raw=TAGGED).count() == 12
    assert [cell["value"] for row in result["tables"][-1]["rows"] for cell in row["cells"][1:]] == [0] * 12

    draft = Study.objects.get()
    study = save_draft(posts, draft.spec.model_copy(update={"raters": ["ann"], "raters_per_item": 1}), draft)
    lifecycle.launch(study)
    reply = RaterClient(study.raters.get()).get().json()
    assert [one["text"] for one in reply["task"]["responses"]] == ["Hang in there. Rain passes."] * 4
    assert not any(word in json.dumps(reply) for word in ("<", "idiom", "lora"))
    finish(study)
    assert as_json("analyze", "--study", study.name)["caveats"]["lee lora-cause"] == ["imported gold causes"]
    assert "imported gold causes" in researcher.get(f"/studies/{study.pk}/results/").text
