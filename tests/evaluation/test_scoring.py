import csv

import pytest
from django.core.management import CommandError

from tests.factories import corpus_rows, import_file, write_csv


def test_a_file_and_its_dataset_are_scored_alike_on_shared_held_out_items(project, as_json, tmp_path):
    rows = [["item_id", "context", "reference", "system", "response", "split"]]
    rows += [
        [n, "Hi", "so sorry", "A", "so sorry" if n else "other", "test" if n else "train"] for n in range(4)
    ]
    rows += [[n, "Hi", "so sorry", "B", "", "test"] for n in (1, 2)]
    import_file(project, path := write_csv(tmp_path / "a.csv", rows))
    found = as_json("score", path, "--metrics", "bleu,distinct")
    assert found | {"human": []} == as_json("score", "--dataset", "data", "--metrics", "bleu,distinct")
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


def test_the_default_tokeniser_lifts_the_penalty_on_untokenised_text(as_json, public_data):
    def bleu2(name):
        return as_json("score", public_data / f"ed_outputs_fu/raw/{name}.csv")["systems"]["generated"][
            "bleu2"
        ]

    assert bleu2("moel") == pytest.approx(8.63, abs=0.1)
    assert bleu2("chatgpt_causality") > 8.28  # 3.95 by whitespace


def test_every_response_has_its_own_row(project, command, tmp_path):
    import_file(project, path := write_csv(tmp_path / "a.csv", corpus_rows(30)))
    text = command("score", path, "--limit", 25, "--responses", tmp_path / "file.csv", "--tests")
    assert all(
        words in text for words in ("Scores on 25 items", "References", "Holm p", "tokenize:normalized")
    )
    command("score", "--dataset", "data", "--limit", 25, "--responses", tmp_path / "dataset.csv")
    assert (tmp_path / "file.csv").read_text() == (tmp_path / "dataset.csv").read_text()
    rows = list(csv.DictReader((tmp_path / "file.csv").read_text().splitlines()))
    assert [(row["system"], row["length"], row["bleu2"][:5]) for row in rows[2:4]] == [
        ("sysC", "3.0", "57.73"),
        ("reference", "3.0", ""),
    ]
    assert len(rows) == 25 * 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--set", "over=tokens"], "name the metric too"),
        (["--set", "distinct.over=words"], "'n-grams' or 'tokens'"),
        (["--set", "bertscore.layer=2"], "not among the chosen metrics"),
        (["--set", "bleu.tokenize=whitespace"], "one tokeniser"),
        (["--metrics", "perplexity"], "generated on this site"),
        (["--metrics", "emotion"], "no emotion column"),
        (["--metrics", "epitome"], "train --method epitome"),
        (["--metrics", "words"], "--lexicon"),
        (["--metrics", "bertscore", "--set", "bertscore.model=unknown"], "no usual layer"),
        (["--responses", "missing/a.csv"], "no folder"),
    ],
)
def test_what_cannot_be_scored_is_refused_before_a_job_starts(dataset, command, options, message):
    with pytest.raises(CommandError, match=message):
        command("score", "--dataset", "data", *options)
    assert not dataset.jobs.exists()
