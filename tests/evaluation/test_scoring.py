import pytest
from django.core.management import CommandError
from nltk.translate.bleu_score import corpus_bleu

from evaluation.metrics import Bleu, Distinct
from evaluation.metrics.tokens import tokenize
from tests.factories import import_file, write_csv


def score(metric, outputs, references):
    return metric().scorer(references)(outputs)


def test_bleu_matches_nltk_with_several_references():
    outputs = ["i am so sorry to hear that", "that sounds really very hard", "what did you do then"]
    references = [
        ["i am sorry to hear that", "i am so sorry"],
        ["that sounds really hard"],
        ["and what did you do"],
    ]
    split = [[text.split() for text in texts] for texts in references], [text.split() for text in outputs]
    expected = [100 * corpus_bleu(*split, weights=[1 / n] * n) for n in (2, 3, 4)]
    assert list(score(Bleu, outputs, references).values()) == pytest.approx(expected)


def test_an_empty_output_stays_in_the_corpus():
    references = [["i am so sorry to hear about that"], ["that sounds hard"]]
    assert score(Bleu, ["i am so sorry to hear that", ""], references)["bleu4"] == pytest.approx(
        47.4869, abs=5e-5
    )


def test_short_replies_have_no_four_grams():
    assert score(Bleu, ["so sorry"], [["so sorry"]]) == pytest.approx({"bleu2": 100, "bleu3": 0, "bleu4": 0})


def test_distinct_pools_n_grams_without_crossing_replies():
    found = score(Distinct, ["i am sorry", "i am here", "i am sorry"], [])
    assert found == pytest.approx({"distinct1": 400 / 9, "distinct2": 50})
    assert score(Distinct, ["hi"], [])["distinct2"] is None


@pytest.mark.parametrize(
    "spellings",
    [
        ["I'm sorry!", "i am sorry !", "i ' m sorry !", "I’m sorry!", "i 'm sorry!"],
        ["Don't, it's OK", "do n't , it 's ok", "don ' t , it ' s ok", "do not, it is ok"],
        ["I can't and won't", "i cannot and will not", "i ca n't and wo n't"],
        ["Mum's dog", "mum ' s dog"],
    ],
)
def test_the_default_tokeniser_ignores_surface_form(spellings):
    assert len({tokenize(text, "normalized") for text in spellings}) == 1


def test_a_file_and_its_dataset_are_scored_alike_on_shared_held_out_items(project, as_json, tmp_path):
    rows = [["item_id", "context", "reference", "system", "response", "split"]]
    rows += [
        [n, "Hi", "so sorry", "A", "so sorry" if n else "other", "test" if n else "train"] for n in range(4)
    ]
    rows += [[n, "Hi", "so sorry", "B", "", "test"] for n in (1, 2)]
    import_file(project, path := write_csv(tmp_path / "a.csv", rows))
    found = as_json("score", path, "--metrics", "bleu,distinct")
    assert found == as_json("score", "--dataset", "data", "--metrics", "bleu,distinct")
    assert (found["items"], found["left_out"], found["systems"]["B"]["empty"]) == (2, 1, 2)
    assert found["systems"]["A"]["bleu2"] == pytest.approx(100)
    assert "tokenize:normalized" in found["signatures"]["bleu"]
    assert as_json("score", path, "--system", "A", "--split", "all")["items"] == 4


def test_bleu_needs_references_and_distinct_does_not(as_json, tmp_path):
    path = write_csv(tmp_path / "a.csv", [["item_id", "A"], [1, "hello there"]])
    assert as_json("score", path, "--metrics", "distinct")["systems"]["A"]["distinct1"] == 100
    for metrics, message in [("bleu", "has no references"), ("rouge", "“rouge” is not one of")]:
        with pytest.raises(CommandError, match=message):
            as_json("score", path, "--metrics", metrics)


@pytest.mark.parametrize(
    ("name", "published"),
    [("moel", [8.63, 4.25, 2.43]), ("mime", [8.37, 4.31, 2.51]), ("chatgpt_causality", [3.95, 2.17, 1.32])],
)
def test_whitespace_tokens_give_the_published_bleu(as_json, public_data, name, published):
    found = as_json("score", public_data / f"ed_outputs_fu/raw/{name}.csv", "--tokenize", "whitespace")
    assert [round(found["systems"]["generated"][f"bleu{n}"], 2) for n in (2, 3, 4)] == published
