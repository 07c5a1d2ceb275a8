import shutil

import pytest

from annotation.corpus.turns import turns
from annotation.errors import InputError
from generation.methods import configure
from generation.methods.base import Input
from generation.methods.zero_shot import clean_reply

CONTEXTS = ["Hi", "I lost my job today and I cannot sleep.", "One\nTwo\nThree", "Listener first\nthen me"]


@pytest.fixture
def generate(tiny_model):
    def generate(contexts=CONTEXTS, seed=1, **settings):
        method = configure("zero-shot", "small", {"model": tiny_model, "max_new_tokens": 8, **settings})
        inputs = [Input(n, turns(context, "dialogues")) for n, context in enumerate(contexts)]
        return {out.item: out.details for batch in method.generate(inputs, seed) for out in batch.outputs}

    return generate


def test_a_reply_is_the_same_in_any_batch(generate):
    alone = generate(batch_size=1)
    assert alone == generate(batch_size=4)
    assert len({details["raw"] for details in alone.values()}) > 1


def test_sampling_follows_the_seed(generate):
    assert generate(temperature=1) == generate(temperature=1) != generate(temperature=1, seed=2)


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


def test_pickled_weights_are_refused(generate, tiny_model, tmp_path):
    import torch
    from safetensors.torch import load_file

    folder = shutil.copytree(tiny_model, tmp_path / "pickled", ignore=shutil.ignore_patterns("*.safetensors"))
    torch.save(load_file(f"{tiny_model}/model.safetensors"), folder / "pytorch_model.bin")
    with pytest.raises(InputError, match="safetensors weights"):
        generate(model=str(folder))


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
