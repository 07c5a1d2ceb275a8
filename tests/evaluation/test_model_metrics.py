import json
import math
import os
import shutil

import pytest
from django.core.management import CommandError

from annotation.errors import InputError
from annotation.models import Dataset
from evaluation.metrics.bertscore import BertScore
from evaluation.metrics.perplexity import Perplexity
from generation.methods.registry import METHODS
from generation.methods.zero_shot import ZeroShot
from generation.models import Answer
from tests.evaluation.measuring import cases_of, each, measure, values
from tests.factories import corpus_rows, make_dataset
from tests.generation.scripted import Scripted

OUTPUTS = [
    "sorry to hear that",
    "that sounds hard . what happened next ?",
    "i am " + "so " * 90 + "sad",
    "Glad 😀",
]
REFERENCES = [
    ["i am so sorry"],
    ["what happened", "that sounds so hard"],
    ["sorry"],
    ["so glad to hear that"],
]
CONTEXTS = ["i felt sad today", "i felt angry\nwhat happened\nthat", "hard post", "glad"]


def bert_score_package(model, layer, outputs, others, prefix_space=True, **options):
    """Under transformers 5 the package's own request for a prefix space is ignored, so it is put back."""
    from bert_score import BERTScorer
    from transformers import AutoTokenizer

    scorer = BERTScorer(model_type=model, num_layers=layer, device="cpu", lang="en", **options)
    scorer._tokenizer = AutoTokenizer.from_pretrained(model, add_prefix_space=prefix_space)
    return [part.tolist() for part in scorer.score(outputs, others)]


def test_bertscore_is_the_packages_against_references_and_context(tiny_encoder, progress):
    measured = measure(
        BertScore(model=tiny_encoder, layer=2), cases_of(OUTPUTS, REFERENCES, CONTEXTS), progress
    )
    expected = [
        *bert_score_package(tiny_encoder, 2, OUTPUTS, REFERENCES),
        *bert_score_package(tiny_encoder, 2, OUTPUTS, CONTEXTS),
    ]
    for found, wanted in zip(each(measured).values(), expected, strict=True):
        assert found == pytest.approx(wanted, abs=1e-5)
    without_space = bert_score_package(tiny_encoder, 2, OUTPUTS, REFERENCES, prefix_space=False)
    assert each(measured)["bertscore_f"] != pytest.approx(without_space[2], abs=1e-3)
    assert "In 2 pairs a text was too long" in measured.notes[0]


def test_bertscore_of_nothing_is_zero_and_the_rest_is_still_scored(tiny_encoder, progress):
    cases = cases_of(["", " \n", "that sounds hard", "</s>"], [["that sounds hard"]] * 4)
    found = each(measure(BertScore(model=tiny_encoder, layer=2, against="reference"), cases, progress))
    for part in found.values():
        assert part[:3] == pytest.approx([0, 0, 1])
        assert 0 < part[3] < 1  # a user's text is no control token


def test_each_distinct_text_is_encoded_once_and_an_answer_is_never_asked_for_again(
    project, as_json, tiny_encoder, monkeypatch
):
    from evaluation.metrics import matching

    def watched(matcher, tokens, pairs):
        if len(encoded) > limit:
            raise KeyboardInterrupt
        encoded.extend(tokens)
        return encode(matcher, tokens, pairs)

    encoded, encode, limit = [], matching.Matcher._encode, math.inf
    monkeypatch.setattr(matching.Matcher, "_encode", watched)
    monkeypatch.setattr(matching, "ROUND", 40)
    rows = [[*row[:-1], "i am so sorry" if n else "sysC"] for n, row in enumerate(corpus_rows(8))]
    options = [
        "--metrics",
        "bertscore",
        "--set",
        f"bertscore.model={tiny_encoder}",
        "--set",
        "bertscore.layer=1",
    ]
    make_dataset(project, rows, "whole")
    whole = as_json("score", "--dataset", "whole", *options)
    assert len(encoded) == len(set(encoded)) == 8 * 4 + 1

    dataset, limit = make_dataset(project, rows), 10
    encoded.clear()
    with pytest.raises(CommandError, match="Stopped"):
        as_json("score", "--dataset", "data", *options)
    saved = Answer.objects.filter(dataset=dataset).count()
    assert (0 < saved < 8 * 7, dataset.jobs.get().result) == (True, {})
    limit = math.inf
    resumed = as_json("score", "--dataset", "data", *options)
    assert resumed["systems"]["sysC"] == pytest.approx(whole["systems"]["sysC"])
    assert dataset.jobs.get().log.filter(text__contains=f"{saved} of 56 texts are done already").exists()
    encoded.clear()
    as_json("score", "--dataset", "data", *options, "--system", "sysA")
    assert encoded == []


@pytest.mark.skipif(
    not os.environ.get("EMPATHY_TEST_DOWNLOADS"), reason="needs EMPATHY_TEST_DOWNLOADS=1 (1.4 GB)"
)
def test_bertscore_with_roberta_large_is_the_packages(progress):
    outputs, references = (
        ["I'm so sorry to hear that.", "oh no ! why ?"],
        [["That sounds hard."], ["What happened?"]],
    )
    try:
        folder = str(progress.locate(BertScore().model).folder)
    except InputError as error:
        pytest.skip(str(error))
    metric = BertScore(layer=17, against="reference", rescale=True)
    from bert_score import __path__ as package

    baseline = {
        "rescale_with_baseline": True,
        "baseline_path": f"{package[0]}/rescale_baseline/en/roberta-large.tsv",
    }
    expected = bert_score_package(folder, 17, outputs, references, **baseline)
    for found, wanted in zip(
        each(measure(metric, cases_of(outputs, references), progress)).values(), expected, strict=True
    ):
        assert found == pytest.approx(wanted, abs=1e-3)


def perplexity(progress, references, method, key="zero-shot"):
    run = {"method": key, "revision": "", "seed": 1, **method.model_dump()}
    contexts = ["My dog died.", "One\nTwo\nThree, and a good deal more"][: len(references)]
    cases = cases_of([""] * len(references), [[text] for text in references], contexts)
    return measure(Perplexity(), cases, progress, provenance={"A": run}, dataset=Dataset())


@pytest.mark.parametrize("side", ["left", "right"])
def test_perplexity_is_the_same_in_any_batch_or_padding(tiny_model, progress, tmp_path, side):
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    folder = shutil.copytree(tiny_model, tmp_path / side)
    config = folder / "tokenizer_config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"padding_side": side}))
    method = ZeroShot(model=str(folder), instruction="Be kind.")
    alone = each(perplexity(progress, ["I hear you."], method))["perplexity"][0]
    batched = each(perplexity(progress, ["I hear you.", "word " * 40], method))["perplexity"][0]

    tokenizer = AutoTokenizer.from_pretrained(folder)
    prompt, reply = tokenizer(["system: Be kind.<|end|>user: My dog died.<|end|>assistant:", " I hear you."])[
        "input_ids"
    ]
    labels = torch.tensor([[-100] * len(prompt) + reply])
    loss = AutoModelForCausalLM.from_pretrained(folder)(torch.tensor([prompt + reply]), labels=labels).loss
    assert [alone, batched] == pytest.approx([math.exp(loss.item())] * 2, rel=1e-5)


def test_perplexity_weighs_tokens_and_not_replies(progress, tmp_path, monkeypatch):
    monkeypatch.setitem(METHODS, "scripted", Scripted)
    measured = perplexity(
        progress, ["I hear you.", "a much longer reply"], Scripted(model=str(tmp_path)), "scripted"
    )
    assert values(measured)["perplexity"] == pytest.approx(12.1825, abs=5e-5)


def test_perplexities_are_compared_only_under_one_tokeniser(dataset, as_json, tiny_model):
    for name in ("plain", "other", "foreign"):
        options = ["--model", tiny_model, "--set", f"instruction={name}", "--set", "max_new_tokens=2"]
        as_json("generate", "--dataset", "data", "--method", "zero-shot", "--system", name, *options)
    found = as_json("score", "--dataset", "data", "--metrics", "perplexity")
    assert found["systems"]["sysA"]["perplexity"] is None
    assert sorted(filter(None, (ranks["perplexity"] for ranks in found["ranks"].values()))) == [1, 2, 3]

    system = dataset.systems.get(name="foreign")
    system.provenance["vocabulary"] = "another"
    system.save()
    found = as_json("score", "--dataset", "data", "--metrics", "perplexity")
    assert [{test["a"], test["b"]} for test in found["comparisons"]] == [{"plain", "other"}]
    assert not any(ranks["perplexity"] for ranks in found["ranks"].values())
