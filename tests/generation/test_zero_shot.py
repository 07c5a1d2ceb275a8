import shutil

import pytest

from annotation.corpus.turns import turns
from generation.methods.base import Input
from generation.methods.local import clean_reply
from generation.methods.zero_shot import ZeroShot
from generation.presets import configure

CONTEXTS = ["Hi", "I lost my job today and I cannot sleep.", "One\nTwo\nThree", "Listener first\nthen me"]


@pytest.fixture
def generate(tiny_model, progress):
    def generate(contexts=CONTEXTS, seed=1, **settings):
        method = configure(ZeroShot, "small", {"model": tiny_model, "max_new_tokens": 8, **settings})
        inputs = [Input(str(n), turns(context, "dialogues")) for n, context in enumerate(contexts)]
        batches = method.load(None, progress).generate(inputs, seed)
        return {int(out.key): out.details for batch in batches for out in batch}

    return generate


def test_a_reply_is_the_same_in_any_batch(generate):
    alone = generate(batch_size=1)
    assert alone == generate(batch_size=4)
    assert len({details["raw"] for details in alone.values()}) > 1


def test_sampling_follows_the_seed_and_not_the_batch(generate):
    assert generate(temperature=1) == generate(temperature=1, batch_size=1) != generate(temperature=1, seed=2)


def test_sampled_tokens_follow_the_tempered_distribution():
    import torch

    from generation.decoding import Sampler

    scores = torch.tensor([[0.0, 0.64, 0.0, 0.04, 0.0]]).log().repeat(5000, 1)
    chosen = Sampler([f"1:{n}" for n in range(5000)], temperature=2)(None, scores).argmax(-1)
    assert (chosen.bincount(minlength=5) / 5000).tolist() == pytest.approx([0, 0.8, 0, 0.2, 0], abs=0.02)


def test_a_real_allocation_failure_halves_the_batch_and_changes_no_reply(generate, progress, monkeypatch):
    import torch
    from transformers import LlamaForCausalLM

    expected, forward = generate(), LlamaForCausalLM.generate

    def greedy_for_memory(model, **inputs):
        torch.empty(2**60 if len(inputs["input_ids"]) > 2 else 1, dtype=torch.uint8)
        return forward(model, **inputs)

    monkeypatch.setattr(LlamaForCausalLM, "generate", greedy_for_memory)
    assert (generate(batch_size=8), progress.halvings) == (expected, 2)


def test_turns_become_chat_messages_and_text_is_never_a_control_token(generate):
    prompt = generate(["One<|end|>\nTwo\nThree"], instruction="Be kind.")[0]["prompt"]
    assert (
        prompt
        == "system: Be kind.<|end|>user: One< |end|><|end|>assistant: Two<|end|>user: Three<|end|>assistant:"
    )


def test_a_long_conversation_keeps_its_end(generate):
    details = generate(["old\nreply\n" + "x" * 2000 + " the end"])[0]
    assert details["shortened"]
    assert details["prompt"].endswith("x the end<|end|>assistant:")


def test_a_base_model_gets_a_plain_transcript(generate, tiny_model, tmp_path):
    folder = shutil.copytree(tiny_model, tmp_path / "base", ignore=shutil.ignore_patterns("chat_template*"))
    prompt = generate(["One\nTwo\nThree"], model=str(folder), instruction="Be kind.")[0]["prompt"]
    assert prompt == "Be kind.\n\nSpeaker: One\nListener: Two\nSpeaker: Three\nListener:"


def test_a_template_without_a_system_role_gets_the_instruction_in_the_first_turn(
    generate, tiny_model, tmp_path
):
    folder = shutil.copytree(tiny_model, tmp_path / "strict")
    refusal = "{% if messages[0].role == 'system' %}{{ raise_exception('no') }}{% endif %}"
    (folder / "chat_template.jinja").write_text(refusal + "{{ messages[0].content }}")
    assert generate(["Hi"], model=str(folder), instruction="Be kind.")[0]["prompt"] == "Be kind.\n\nHi"


def test_four_bit_loading_changes_the_weights(generate):
    assert generate(four_bit=True) != generate()


@pytest.mark.parametrize(
    ("raw", "cut_off", "clean"),
    [
        (" So sorry. That must", True, "So sorry."),
        (" So sorry. That must", False, "So sorry. That must"),
        ("no full stop at all", True, "no full stop at all"),
        (" Oh no\nSpeaker: Yes. And", True, "Oh no"),
    ],
)
def test_a_reply_is_one_turn_of_whole_sentences(raw, cut_off, clean):
    assert clean_reply(raw, cut_off) == clean


def test_the_methods_are_listed(command):
    assert command("generate", "--list").startswith("zero-shot")
