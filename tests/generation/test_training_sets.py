"""What the adapters learn from."""

import json

import pytest
from django.core.management import CommandError

from annotation.causes.consensus import accept, decide
from annotation.causes.gold import export_gold, export_tagged
from annotation.causes.pairs import load_pairs
from annotation.errors import InputError
from annotation.files.writing import write_csv as write_export
from annotation.studies import lifecycle
from generation.causes.imported import import_causes
from generation.causes.sources import CauseSource, available_sources, marked_causes
from generation.causes.tagging import create_tagging_job
from generation.jobs import states
from generation.locations import locate
from generation.lora.posts import post_prompt, sentences_of
from generation.lora.recipes import LORA_RECIPES
from generation.lora.splitting import Splitting
from generation.models import ImportedCauses
from tests.factories import finish, make_dataset, make_study, write_csv
from tests.lora_data import CAUSE, post, post_rows


@pytest.fixture
def preview(as_json, tiny_model, tiny_t5, idioms, tmp_path):
    def preview(method, *options, dataset="posts"):
        detector = [f"--set=detector_model={tiny_t5}"] * (method in ("lora-figurative", "lora-combined"))
        where = ["--dataset", dataset, "--model", tiny_model, "--output", path := tmp_path / "text.jsonl"]
        result = as_json("train", "--method", method, "--preview", *where, *detector, *options)
        return result, list(map(json.loads, path.read_text().splitlines()))

    return preview


@pytest.fixture(scope="module")
def prompter(tiny_model):
    from generation.prompting import Prompter

    return Prompter(locate(tiny_model))


@pytest.mark.parametrize("method", LORA_RECIPES)
def test_no_test_post_is_in_a_training_set(posts, preview, method):
    result, rows = preview(method)
    held_out = posts.samples.get().items.all()
    assert (len(held_out), result["counts"]["train"], result["counts"]["validation"]) == (6, 44, 4)
    parts = {
        part: {row["item_id"] for row in rows if row["part"] == part} for part in ("train", "validation")
    }
    assert len(parts["train"] | parts["validation"] | {item.key for item in held_out}) == 22 + 2 + 6
    assert not any(item.context[:19] in row["prompt"] for item in held_out for row in rows)


def test_a_copy_or_another_turn_of_a_test_post_is_not_trained_on(project):
    rows = [[n, post(n), "Oh.", "test" if n < 2 else "train", f"c{n}"] for n in range(12)]
    rows += [["copy", f"  {post(0).upper()}", "Oh.", "train", "x"], ["turn", "Later.", "Oh.", "train", "c1"]]
    parts = Splitting().parts(make_dataset(project, [["id", "post", "reference", "split", "conv id"], *rows]))
    assert ({one.key for one in parts.test}, parts.repeated) == ({"0", "1"}, 2)
    assert {one.key for one in parts.train + parts.validation} == set(map(str, range(2, 12)))


def test_the_held_out_posts_stay_when_the_dataset_grows(project, posts):
    before = Splitting().parts(posts).test
    make_dataset(project, post_rows(50), "posts")
    assert Splitting().parts(posts).test == before


def test_each_variant_has_its_own_tags_and_instruction(posts, preview):
    found = {}
    for method in LORA_RECIPES:
        first, second = preview(method)[1][:2]
        found[method] = first, second
        system, user, _ = first["prompt"].split("<|end|>")
        with_causes, with_figures = (
            name in method or "combined" in method for name in ("cause", "figurative")
        )
        n = first["item_id"]
        assert user == "user: " + post(n).replace(CAUSE, f"<cause>{CAUSE}</cause>" if with_causes else CAUSE)
        hang = "<idiom><metaphor>Hang in there.</metaphor></idiom>" if with_figures else "Hang in there."
        assert first["reply"] == f" Sorry {n}. {hang}<|end|>"
        assert ("<cause>" in system, "<idiom>" in system) == (with_causes, with_figures)
    assert f"{CAUSE} <cause>The flat is cold.</cause>" in found["lora-cause"][1]["prompt"]


def test_a_long_post_keeps_its_causes_and_is_counted(posts, preview, prompter):
    filler = "It rained all week. " * 400
    text = f"{filler}{CAUSE} {filler}The end."
    sentences = sentences_of(text, "posts", [(len(filler), len(filler) + len(CAUSE))])
    prompt, lost = post_prompt(prompter, "Reply.", sentences, 110)
    assert (prompt.shortened, lost, len(prompt.tokens) <= 110) == (True, False, True)
    assert f"user: <cause>{CAUSE}</cause> {filler[:40]}The end.<|end|>" in prompt.text
    prompt, lost = post_prompt(prompter, "Reply.", sentences, 53)
    assert lost and "user: <cause>calls.</cause><|end|>" in prompt.text
    with pytest.raises(InputError, match="leaves no room"):
        post_prompt(prompter, "Reply.", sentences, 20)

    result, rows = preview(
        "lora-cause", "--set=instruction=Reply.", "--set=prompt_tokens=85", "--set=reply_tokens=20"
    )
    counts = result["counts"]
    assert (counts["shortened"], counts["lost_causes"], counts["cut_off"]) == (48, 0, 24)
    assert all(
        "</cause>" in row["prompt"] and row["reply"].endswith("<|end|>") != row["cut_off"] for row in rows
    )


def test_a_cause_stays_within_its_turn(prompter):
    text = "I fell.\n\nOh no. Where?\nAt home."
    prompt, _ = post_prompt(prompter, "Go.", sentences_of(text, "dialogues", [(2, 15), (23, 31)]), 500)
    assert prompt.text.split("<|end|>")[1:4] == [
        "user: I <cause>fell.</cause>",
        "assistant: <cause>Oh no.</cause> Where?",
        "user: <cause>At home.</cause>",
    ]


def test_gold_causes_come_first_and_both_of_their_exports_import_alike(posts, preview, tmp_path):
    lifecycle.close(study := finish(make_study(posts, "cause", raters=["ann"], raters_per_item=1, items=20)))
    accept(study.rounds.get(), "single", "lead")
    result, rows = preview("lora-cause")
    assert dict(result["figures"])["Causes"] == "gold"
    assert len(rows) + result["counts"]["without_causes"] == 48 > len(rows)
    assert len(preview("lora-plain", "--set=pairs=gold")[1]) == len(rows)
    for export in (export_gold, export_tagged):
        ImportedCauses.objects.all().delete()
        with (path := tmp_path / "gold.csv").open("wb") as target:
            write_export(export(study), target)
        import_causes(posts, "gold.csv", path, {})
        assert marked_causes(posts, "imported") == marked_causes(posts, "gold")


def test_a_gold_pair_that_was_dropped_later_is_no_source_of_causes(posts):
    lifecycle.close(study := finish(make_study(posts, "cause", raters=["ann"], raters_per_item=1, items=1)))
    accept(round := study.rounds.get(), "single", "lead")
    assert available_sources(posts) == ["gold", "imported"]
    for pair in load_pairs(study.units.all()):
        decide(round, pair, "dropped", [], "lead", seen=1)
    assert available_sources(posts) == ["imported"]


def test_tagging_that_was_stopped_resumes(project, dataset):
    project.detectors.create(classifier={}, quality={})
    states.cancel(create_tagging_job(dataset))
    create_tagging_job(dataset)
    assert project.jobs.get().state == "queued"


@pytest.mark.parametrize(
    ("column", "row", "cause"),
    [
        ("quote", ["99", "", CAUSE], "has no item “99”"),
        ("quote", ["1", "7", CAUSE], "has no reply “7”"),
        ("quote", ["1", "", "Somebody"], "is not in the post"),
        ("quote", ["1", "", "o"], "more than once"),
        ("spans", ["1", "", "[[5, 500]]"], "0 <= start < end"),
        ("spans", ["1", "", "5-9"], "spans must be like"),
        ("tagged", ["1", "", "<cause>I moved.</cause>"], "not that of the item"),
        ("tagged", ["1", "", "<cause>" + post(1)], "lacks its partner"),
    ],
)
def test_a_bad_file_of_causes_changes_nothing(posts, tmp_path, column, row, cause):
    before = marked_causes(posts, "imported")
    path = write_csv(tmp_path / "bad.csv", [["item_id", "reply_id", column], ["0", "0", ""], row])
    with pytest.raises(InputError, match=f"bad.csv, row 3: .*{cause}"):
        import_causes(posts, "bad.csv", path, {})
    assert marked_causes(posts, "imported") == before


def test_a_quote_is_found_whatever_its_spacing_case_and_accents(project, tmp_path):
    dataset = make_dataset(project, [["id", "post", "reference"], ["p", "😞 My café\nclosed. Why?", "Oh."]])
    rows = [["item_id", "reply_id", "quote"], ["p", "0.0", "my cafe\u0301 closed."]]
    import_causes(dataset, "causes.csv", write_csv(tmp_path / "causes.csv", rows), {})
    assert marked_causes(dataset, "imported") == {"p": {"0": [[2, 17]]}}


def test_the_control_tags_as_many_sentences_at_random(posts):
    texts = dict(posts.items.values_list("key", "context"))
    moved = CauseSource(causes="imported", random_causes=True).causes_of(posts, texts, 1)
    assert all(len(own["0"]) == len(own["1"]) == 1 and own["0"] != own["1"] for own in moved.values())
    assert len({texts[key][slice(*own["0"][0])][:5] for key, own in moved.items()}) == 3


def test_what_is_missing_is_named_before_any_job(project, dataset, posts, command):
    for name, method, cause in [
        ("data", "lora-cause", "no gold or imported causes, and its project has no cause detector"),
        ("posts", "lora-figurative", "no trained figurative-detector model"),
    ]:
        with pytest.raises(CommandError, match=cause):
            command("train", "--method", method, "--dataset", name)
    assert not project.jobs.exists()
