import pytest
from django.core.management import CommandError

from annotation.errors import InputError
from generation.causality.atomic import read_rows
from generation.causality.t5_training import T5Recipe, _parts
from generation.locations import locate
from generation.models import Answer
from tests.factories import (
    TOPICS,
    import_changed_dialogues,
    make_dataset,
    write_csv,
)

METHODS = ["t5", "t5-user", "t5-user-system"]


@pytest.fixture
def train(dialogues, as_json, tiny_t5, chat_server):
    def train(method, dataset="ed", **settings):
        usual = {"model": tiny_t5, "learning_rate": 0.01, "batch_size": 12}
        usual |= {"commonsense_model": "mock", "commonsense_api": chat_server.url} if method != "t5" else {}
        changes = (f"--set={name}={value}" for name, value in (usual | settings).items())
        return as_json("train", "--method", method, "--dataset", dataset, *changes)["models"][0]

    return train


def network(folder, encoders, pretrained=True):
    from generation.causality.t5_network import Network

    return Network.untrained(locate(folder), pretrained, encoders, ["glad", "sad"], seed=1)


def test_each_encoder_has_its_own_weights_receives_gradient_and_changes_the_output(tiny_t5):
    from generation.causality.t5_network import Exchange

    model, texts = network(tiny_t5, 3), ["i felt sad", "wants to hear", "so sorry"]
    reply, _, felt, _ = model.losses([Exchange(texts, "what happened", "sad")])
    (reply + felt).sum().backward()
    weights = [
        encoder.block[0].layer[0].SelfAttention.q.weight for encoder in (model.t5.encoder, *model.others)
    ]
    assert len({weight.data_ptr() for weight in weights}) == 3
    assert all(
        weight.grad.abs().sum() > 0 for weight in (*weights, model.fusion.weight, model.emotion.weight)
    )
    for n in range(3):
        other = model.losses([Exchange([*texts[:n], "glad today", *texts[n + 1 :]], "what happened", "sad")])
        assert (bool(other[0] != reply), bool(other[2] != felt)) == (True, n < 2)


def test_one_encoder_starts_as_plain_t5_and_padding_changes_nothing(tiny_t5):
    from generation.causality.t5_network import Exchange

    model = network(tiny_t5, 1)
    tokens = model.tokenizer("i felt sad", text_target="so sorry", return_tensors="pt").to(model.t5.device)
    losses, counts, _, _ = model.losses(
        [Exchange(["i felt sad"], "so sorry"), Exchange(["so " * 30], "so " * 9)]
    )
    assert losses[0].item() / counts[0] == pytest.approx(model.t5(**tokens).loss.item(), rel=1e-5)


@pytest.mark.parametrize("encoders", [1, 2, 3])
def test_each_model_overfits_a_tiny_set_and_gives_the_same_after_saving_and_loading(
    tiny_t5, tmp_path, encoders
):
    import torch

    from generation.causality.t5_network import Exchange, Network

    model = network(tiny_t5, encoders, pretrained=encoders != 2)
    # Only the last encoder tells the exchanges apart.
    felt = dict.fromkeys(TOPICS, "sad") | ({"glad": "glad"} if encoders < 3 else {})  # the head reads two
    batch = [Exchange([*["i felt"] * (encoders - 1), one], f"so {one} today", felt[one]) for one in TOPICS]
    optimizer = torch.optim.AdamW(model.parameters(), 0.01)
    for _ in range(80):
        optimizer.zero_grad()
        replies, _, emotions, _ = model.losses(batch)
        (replies + emotions).sum().backward()
        optimizer.step()
    model.save(tmp_path)
    loaded = Network.trained(locate(str(tmp_path)))
    assert model.reply(batch, TOPICS, 10, 20, 0) == [(one.reply, False, one.emotion) for one in batch]
    assert loaded.reply(batch, TOPICS, 10, 20, 2) == model.reply(batch, TOPICS, 10, 20, 2)
    assert torch.equal(loaded.losses(batch)[0], model.losses(batch)[0])


@pytest.mark.parametrize("method", METHODS)
def test_a_trained_model_generates_and_no_test_reference_reaches_it(
    project, train, generate_with, as_json, tmp_path, method
):
    with pytest.raises(CommandError, match=f"train --method {method}"):
        generate_with(method)
    figures = dict(train(method, epochs=4)["figures"])
    assert ("references themselves" in figures["Validation perplexity"]) == (method == "t5-user-system")
    assert "12 to train on, 4 to validate on" in figures["Items"]
    if method != "t5":  # two inferences about each of the four items
        assert generate_with(method, options=["--count-tokens"])[0]["requests"] >= 8
    import_changed_dialogues(project, tmp_path)
    (result, first), (_, second) = (
        generate_with(method, dataset=name, max_new_tokens=6) for name in ("ed", "changed")
    )
    assert [(r.text, r.details) for r in first.values()] == [(r.text, r.details) for r in second.values()]
    assert result["caveats"] == []
    assert 0 <= result["emotion_head_accuracy"] <= 1
    assert (
        first["c8#2"].details["encoded"]
        == [
            "user: i felt angry today",
            "user wants to: {0} user reacts to: {0}".format("about i felt angry today; to rest"),
            "sys's intent: to comfort; to rest sys reacts to: sorry",
        ][: METHODS.index(method) + 1]
    )
    own, other = (
        as_json("score", "--dataset", name, "--metrics", "perplexity")["systems"]["new"]
        for name in ("ed", "changed")
    )
    assert 1 < own["perplexity"] < other["perplexity"]
    if method == "t5":
        seen, _ = generate_with(method, system="seen", options=["--split", "train"], max_new_tokens=2)
        assert "of the split that it learned from" in seen["caveats"][0]


def atomic_file(tmp_path):
    rows = [
        [f"PersonX felt {n}", relation, tail]
        for n in range(40)
        for relation, tail in [("xWant", "to hear"), ("xReact", "sad"), ("xIntent", "none"), ("xNeed", "x")]
    ]
    return write_csv(tmp_path / "atomic.csv", rows)


def test_a_commonsense_model_is_trained_and_serves_like_a_checkpoint(
    generate_with, as_json, tiny_t5, tmp_path, dialogues
):
    from generation import storage
    from generation.models import TrainedModel

    settings = ["--model", tiny_t5, "--set=epochs=20", "--set=learning_rate=0.01"]
    found = as_json("train", "--method", "commonsense", atomic_file(tmp_path), *settings)["models"][0]
    assert dict(found["figures"])["Rows"].startswith("72 to train on; 4 held out")
    result, responses = generate_with("few-shot-causality")
    assert result["provenance"]["commonsense"] == "trained"
    assert responses["c8#2"].details["inferred"]["user xWant"][0] in ("to hear", "sad")

    answers, folder = Answer.objects.count(), storage.fetch(TrainedModel.objects.get().bundle, tmp_path)
    result, same = generate_with("few-shot-causality", "again", commonsense_model=folder)
    assert (result["provenance"]["commonsense"], same["c8#2"].details) == (
        "checkpoint",
        responses["c8#2"].details,
    )
    assert Answer.objects.count() > answers


def test_a_bart_checkpoint_with_decoding_settings_in_its_config_takes_comets_input(
    tiny_encoder, tmp_path, progress
):
    import json

    from transformers import AutoTokenizer, BartConfig, BartForConditionalGeneration

    from generation.causality.comet import Comet

    (tokenizer := AutoTokenizer.from_pretrained(tiny_encoder)).save_pretrained(tmp_path)
    size = {
        "d_model": 16,
        "encoder_layers": 1,
        "decoder_layers": 1,
        "encoder_ffn_dim": 16,
        "decoder_ffn_dim": 16,
    }
    BartForConditionalGeneration(BartConfig(vocab_size=len(tokenizer), **size)).save_pretrained(tmp_path)
    (tmp_path / "generation_config.json").unlink()
    config = json.loads((tmp_path / "config.json").read_text())
    (tmp_path / "config.json").write_text(
        json.dumps(config | {"num_beams": 4, "min_length": 56, "max_length": 142})
    )
    for marker, text in [(True, "i felt sad xWant [GEN]"), (False, "i felt sad xWant")]:
        comet = Comet(locate(str(tmp_path)), marker, progress)
        tokens = comet.encode(comet.texts([("i felt sad", "xWant")]))["input_ids"][0]
        assert tokenizer.decode(tokens, skip_special_tokens=True) == text
    assert [len(tails) for batch in comet.answer([("so " * 500, "xReact")]) for tails in batch.values()] == [
        5
    ]


def test_atomic_is_read_in_both_published_layouts(public_data, tmp_path):
    rows = read_rows("a", public_data / "atomic2020/atomic2020_test_xwant_xreact_xintent.tsv")
    assert 28_945 - 1_091 - 10 - 60 < len(rows) <= 28_945 - 1_091 - 10  # a few more spell "none" otherwise
    assert ("PersonX pleases ___ to make", "xWant", "to eat it") in read_rows(
        "a", public_data / "atomic2020/official_eval_5000.tsv"
    )
    reordered = write_csv(
        tmp_path / "a.csv", [["Tail", "Relation", "Head", "Note"], ["sad", "XREACT", "h", "n"]]
    )
    assert read_rows("a", reordered) == [("h", "xReact", "sad")]
    with pytest.raises(InputError, match="has no row of a head"):
        read_rows("a", write_csv(tmp_path / "a.csv", [["a", "b", "c"]]))


def test_a_conversation_named_by_a_column_stays_on_one_side_of_the_validation_split(project):
    rows = [[n, f"Turn {n}.", "Oh.", "train", f"c{n % 10}"] for n in range(30)]
    dataset = make_dataset(project, [["id", "post", "reference", "split", "conv id"], *rows])
    train, held = _parts(dataset, T5Recipe(model="m"))
    assert (len(train), len(held), len({int(one.key) % 10 for one, _, _ in held})) == (27, 3, 1)


def test_the_perplexity_of_a_model_that_has_diverged_is_a_number():
    from generation.training.loop import perplexity_of

    assert perplexity_of(0, 5) == 1 < perplexity_of(10**6, 5) < float("inf")
