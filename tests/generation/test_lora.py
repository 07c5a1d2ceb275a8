"""Fine-tuning and generating, with a real model of a few thousand weights."""

import io
import json
import shutil
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from django.core.management import CommandError

from annotation.models import Response
from generation.jobs.attempt import Attempt
from generation.locations import locate
from generation.lora.recipes import LoraPlain
from generation.models import Job, TrainedModel
from generation.presets import configure
from generation.trained import fetch_model
from tests.factories import make_dataset, make_study
from tests.lora_data import CAUSE, post

TURNS = [{"speaker": True, "text": "My dog died."}]


@pytest.fixture
def train(posts, as_json, tiny_model):
    def train(method="lora-plain", model=tiny_model, **settings):
        changes = (f"--set={name}={value}" for name, value in settings.items())
        return as_json("train", "--method", method, "--dataset", "posts", "--model", model, *changes)[
            "models"
        ][0]

    return train


@pytest.fixture
def generate(as_json):
    def generate(system, *options, method="lora-plain", dataset="posts"):
        where = ["--dataset", dataset, "--method", method, "--system", system, "--set=max_new_tokens=30"]
        result = as_json("generate", *where, *options)
        return result, {one.item.key: one for one in Response.objects.filter(system__name=system)}

    return generate


@pytest.fixture
def base_model(tiny_model, tmp_path):
    """It has no chat template."""
    folder = shutil.copytree(tiny_model, tmp_path / "base")
    (folder / "chat_template.jinja").unlink()
    return str(folder)


def weights(number, progress):
    from safetensors.torch import load_file

    return load_file(
        fetch_model(TrainedModel.objects.get(pk=number), progress).folder / "adapter_model.safetensors"
    )


@pytest.mark.parametrize("recompute", [False, True])
def test_prompt_tokens_carry_no_loss(tiny_model, progress, recompute):
    """Losses and gradients equal those of transformers' own loss, one example at a time with -100 labels."""
    import torch

    from generation.lora.tuned import Tuned

    recipe = configure(LoraPlain, "small", {"model": tiny_model, "recompute": recompute, "four_bit": False})
    tuned = Tuned(locate(tiny_model), recipe, progress)
    texts = [
        ("My dog died.", "Oh no."),
        ("I moved, and nobody calls me.", "So sorry to hear it."),
        ("Hi", "Hello"),
    ]
    exchanges = [
        (tuned.whole_prompt("Be kind.", [{"speaker": True, "text": said}]).tokens, tuned.reply_tokens(reply))
        for said, reply in texts
    ]
    learning = [weight for weight in tuned.model.train().parameters() if weight.requires_grad]
    expected = 0
    for prompt, reply in exchanges:
        tokens, labels = torch.tensor([[prompt + reply], [[-100] * len(prompt) + reply]], device=tuned.device)
        expected += tuned.model(input_ids=tokens, labels=labels).loss * len(reply)
    found = tuned.token_losses(exchanges)
    assert len(found) == sum(len(reply) for _, reply in exchanges)
    torch.testing.assert_close(found.sum(), expected)
    ours, theirs = (torch.autograd.grad(loss, learning) for loss in (found.sum(), expected))
    assert any(gradient.any() for gradient in ours)
    torch.testing.assert_close(ours, theirs, atol=1e-3, rtol=1e-3)


def test_it_trains_nf4_layers_with_8_bit_adamw_even_on_a_cpu_that_repacks_them(
    tiny_model, progress, monkeypatch
):
    import bitsandbytes

    from generation.lora.tuned import Tuned

    monkeypatch.setattr("bitsandbytes.nn.modules.has_avx512bf16", lambda: True)
    tuned = Tuned(locate(tiny_model), configure(LoraPlain, "paper", {}), progress)
    exchange = tuned.whole_prompt("Be kind.", TURNS).tokens, tuned.reply_tokens("Oh no.")
    objective = tuned.objective([exchange], [exchange])
    objective.validate()
    packed = [one.weight for one in tuned.model.modules() if isinstance(one, bitsandbytes.nn.Linear4bit)]
    assert [weight.quant_type for weight in packed] == ["nf4"] * 14
    assert not any(getattr(weight.quant_state, "packing_format_for_cpu", False) for weight in packed)
    learning = {name: weight for name, weight in tuned.model.named_parameters() if weight.requires_grad}
    assert len(learning) == 28 and all("lora_" in name and 16 in one.shape for name, one in learning.items())
    assert isinstance(objective.optimizer(learning.values()), bitsandbytes.optim.AdamW8bit)


def test_unpacked_weights_give_the_gradients_of_the_packed_ones(tiny_model, progress, monkeypatch):
    import torch

    from generation.lora.tuned import Tuned
    from generation.training.loop import _gradients

    monkeypatch.setattr("generation.causal_model.best_device", lambda: "cpu")
    monkeypatch.setattr("generation.loading.best_device", lambda: "cpu")
    gradients = {}
    for free in (0, 2**40):
        monkeypatch.setattr("generation.causal_model.free_memory", lambda free=free: free)
        tuned = Tuned(locate(tiny_model), configure(LoraPlain, "small", {"alpha": 40}), progress)
        weights = list(tuned.model.parameters())
        torch.manual_seed(1)
        for learning in (one for one in weights if one.requires_grad):
            torch.nn.init.normal_(learning, std=0.05)  # half of a fresh adapter is zeros
        prompt = tuned.whole_prompt("Be kind.", TURNS).tokens
        exchanges = [
            (prompt, tuned.reply_tokens(reply)) for reply in ("Oh no.", "So sorry to hear it.", "Hi")
        ]
        # Unpacked, the batch is also summed in parts.
        objective = replace(tuned.objective(exchanges, []), pass_tokens=len(prompt) if free else 10**6)
        _gradients(objective, [0, 1, 2], 1, 8)
        packed = any(one.dtype == torch.uint8 for one in weights)
        gradients[packed] = torch.cat([one.grad.flatten() for one in weights if one.requires_grad])
    assert gradients[True].any()
    torch.testing.assert_close(gradients[False], gradients[True], atol=1e-4, rtol=1e-4)


def test_a_chat_templates_own_end_token_closes_a_reply(tiny_model, tmp_path):
    from transformers import AutoTokenizer

    from generation.prompting import Prompter

    tokenizer = AutoTokenizer.from_pretrained(folder := shutil.copytree(tiny_model, tmp_path / "chat"))
    tokenizer.add_special_tokens({"extra_special_tokens": ["<|turn|>"]})
    tokenizer.chat_template = tokenizer.chat_template.replace("<|end|>", "\n<|turn|>")
    tokenizer.save_pretrained(folder)
    assert tokenizer.decode(Prompter(locate(str(folder))).end_token) == "<|turn|>"


@pytest.mark.parametrize("kind", ["tiny_model", "base_model"])
def test_an_adapter_learns_its_reply_and_when_to_end_it(project, as_json, generate, request, kind):
    make_dataset(
        project, [["id", "post", "reference"], *([n, f"Day {n}.", "Oh no."] for n in range(10, 50))], "days"
    )
    settings = ["--set=epochs=12", "--set=learning_rate=0.01", "--model", request.getfixturevalue(kind)]
    (found,) = as_json("train", "--method", "lora-plain", "--dataset", "days", *settings)["models"]
    assert found["perplexity"]["after"] < 1.1 < 100 < found["perplexity"]["before"]
    assert sum(validation is not None for *_, validation in Job.objects.get(kind="lora").losses) == 12
    result, responses = generate("tuned", "--set=temperature=0", dataset="days")
    assert ([one.text for one in responses.values()], result["cut_off"]) == (["Oh no."] * 8, 0)


def test_training_that_was_stopped_ends_with_the_same_weights(train, progress, monkeypatch):
    import torch

    settings = {"epochs": 2, "rank": 64}  # large enough for the optimiser's state to be in 8 bits
    whole, advance = train(**settings)["number"], Attempt.advance

    def stop(self, done):
        if self._total == 12 and done == 8:
            raise OSError("The machine went away")
        advance(self, done)

    with monkeypatch.context() as patched:
        patched.setattr(Attempt, "advance", stop)
        with pytest.raises(CommandError, match="went away"):
            train(**settings)
    resumed = train(**settings)["number"]
    assert Job.objects.get(pk=resumed).log.filter(text="Training: 6 of 12 steps are done already.").exists()
    torch.testing.assert_close(weights(resumed, progress), weights(whole, progress), atol=0, rtol=0)


def test_a_downloaded_adapter_gives_the_same_replies_under_plain_peft(
    researcher, train, generate, tiny_model, tmp_path, monkeypatch
):
    """So do batches of any size, and a model that has no room to be unpacked."""
    from peft import AutoPeftModelForCausalLM
    from transformers import AutoTokenizer

    number = train(learning_rate=0.01, four_bit=False)["number"]
    download = researcher.get(f"/models/{number}/download/")
    zipfile.ZipFile(io.BytesIO(b"".join(download.streaming_content))).extractall(tmp_path / "adapter")
    model, tokenizer = (
        AutoPeftModelForCausalLM.from_pretrained(tmp_path / "adapter"),
        AutoTokenizer.from_pretrained(tiny_model),
    )
    for one in generate("greedy", "--set=temperature=0")[1].values():
        tokens = tokenizer(one.details["prompt"], return_tensors="pt", add_special_tokens=False)
        written = model.generate(**tokens, max_new_tokens=30)[0, tokens["input_ids"].shape[1] :]
        assert tokenizer.decode(written, skip_special_tokens=True).replace("\0", "") == one.details["raw"]

    def raw(system, *options):
        return {key: one.details["raw"] for key, one in generate(system, "--split=all", *options)[1].items()}

    train(learning_rate=0.01, epochs=6, four_bit=False)
    together = raw("together")
    assert len({len(text) // 8 for text in together.values()}) > 1  # some left the batch before others
    assert raw("apart", "--set=batch_size=1") == together
    monkeypatch.setattr("generation.causal_model.free_memory", lambda: 0)
    assert raw("tight") == together


@pytest.mark.parametrize("free", [0, 10**12])
def test_adapters_share_a_base_model_and_leave_it_as_it_was(train, tiny_model, progress, monkeypatch, free):
    from generation.causal_model import CausalModel

    numbers = [train(learning_rate=0.01, seed=seed)["number"] for seed in (1, 2)]
    first, second = (fetch_model(TrainedModel.objects.get(pk=number), progress) for number in numbers)
    monkeypatch.setattr("generation.causal_model.free_memory", lambda: free)
    model, found = CausalModel(locate(tiny_model), four_bit=True), []
    for adapter in (None, first, second, first, None):
        model.use(adapter)
        found += model.losses([(model.whole_prompt("Be kind.", TURNS).tokens, model.reply_tokens("Sorry."))])
    assert (found[0], found[1], len(set(found)), model.unpacked) == (found[4], found[3], 3, bool(free))


def test_a_run_takes_held_out_posts_and_every_table_labels_what_else_it_knows(
    researcher, posts, train, generate, command
):
    train("lora-cause")
    train("lora-cause", random_causes=True)  # newer, but a control
    result, responses = generate("held", "--limit=20", method="lora-cause")
    assert set(responses) == set(posts.samples.get().items.values_list("key", flat=True))
    assert result["caveats"] == ["imported gold causes"]
    assert 'seed 1" selected' in researcher.get(f"/datasets/{posts.pk}/generate/?method=lora-cause").text
    union = f"<cause>{CAUSE}</cause> <cause>The flat is cold.</cause>"
    assert all(union in one.details["prompt"] for one in responses.values())
    with pytest.raises(CommandError, match="--split all"):
        generate(
            "one",
            f"--where=item_id={posts.items.exclude(key__in=responses).first().key}",
            method="lora-cause",
        )
    result, _ = generate("seen", "--split=all", method="lora-cause")
    assert result["caveats"] == ["imported gold causes", "trained on 24 of its 30 items"]
    assert "seen (imported gold causes; trained on 24 of its 30 items)" in command(
        "score", "--dataset", "posts"
    )
    assert "trained on 24 of its 30" in researcher.get(f"/datasets/{posts.pk}/leaderboard/", follow=True).text


def test_the_pre_launch_check_finds_the_posts_that_an_adapter_learned(researcher, posts, train, generate):
    train()
    generate("seen", "--split=all")
    study = make_study(posts, launched=False, systems=["seen", "reference"])
    assert "24 of 30 items: in a training" in researcher.get(study.get_absolute_url()).text
    researcher.post(f"/studies/{study.pk}/fix/", {"kind": "training"})
    held_out, fixed = (set(one.items.values_list("key", flat=True)) for one in posts.samples.order_by("pk"))
    assert fixed == held_out


def test_predicted_causes_owe_nothing_to_the_reference(project, posts, train, generate):
    classifier = {"terms": ["nobody"], "idf": [1.0], "weights": [9.0, 0, 0, 0, 0, 0, 0], "intercept": -4.0}
    project.detectors.create(classifier=classifier, quality={})
    train("lora-cause")
    result, responses = generate("predicted", "--set=causes=predicted", method="lora-cause")
    assert result["caveats"] == []
    for key, one in responses.items():
        assert post(key).replace(CAUSE, f"<cause>{CAUSE}</cause>") in one.details["prompt"]


def test_too_little_memory_is_explained_before_any_weight_is_read(train, tiny_model, tmp_path, monkeypatch):
    """LLaMA-3-8B's shape, without weights: 6.98 billion in linear layers, and 1.05 billion in embeddings."""
    folder = shutil.copytree(tiny_model, tmp_path / "large", ignore=shutil.ignore_patterns("*.safetensors"))
    shape = {"hidden_size": 4096, "intermediate_size": 14336, "num_hidden_layers": 32, "vocab_size": 128256}
    heads = {"num_attention_heads": 32, "num_key_value_heads": 8}
    (folder / "config.json").write_text(json.dumps({"model_type": "llama", **shape, **heads}))
    monkeypatch.setattr("generation.requirements.free_memory", lambda: 4 * 10**9)
    with pytest.raises(
        CommandError, match=r"need (8\.1|6\.0) GB in 4 bits, and this worker's \w+ has 4\.0 GB free"
    ):
        train(model=folder)


def test_the_paper_preset_explains_a_missing_licence(posts, command, monkeypatch, tmp_path):
    class Gated(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(403)
            self.send_header("X-Error-Code", "GatedRepo")
            self.end_headers()

        do_HEAD = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Gated) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", f"http://127.0.0.1:{hub.server_port}")
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
        with pytest.raises(
            CommandError, match=r"Accept it at https://huggingface\.co/meta-llama/Meta-Llama-3-8B"
        ):
            command("train", "--method", "lora-plain", "--dataset", "posts", "--preset", "paper")
        hub.shutdown()
