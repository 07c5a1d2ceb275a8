"""A model's folder is data. Each trap here would leave a file behind if it were run or unpickled."""

import json
import shutil
from pathlib import Path
from unittest.mock import patch

import pytest

from annotation.errors import InputError
from generation.locations import locate


@pytest.fixture
def folder(tiny_model, tmp_path):
    return shutil.copytree(tiny_model, tmp_path / "model")


def load(folder):
    from generation.causal_model import CausalModel

    return CausalModel(locate(str(folder)), four_bit=False)


def change(path, **values):
    path.write_text(json.dumps(json.loads(path.read_text()) | values))


@pytest.mark.parametrize("route", ["plain", "index", "config"])
def test_pickled_weights_are_never_opened(folder, route):
    import torch
    from safetensors.torch import load_file

    weights = load_file(folder / "model.safetensors")
    name = {"plain": "pytorch_model.bin", "index": "shard.txt", "config": "adapter_model.bin"}[route]
    torch.save(weights, folder / name)  # sound weights: only the refusal makes this fail
    (folder / "model.safetensors").unlink()
    if route == "index":
        index = {"metadata": {}, "weight_map": dict.fromkeys(weights, name)}
        (folder / "model.safetensors.index.json").write_text(json.dumps(index))
    elif route == "config":
        change(folder / "config.json", transformers_weights=name)
    with pytest.raises(InputError, match="safetensors weights"):
        load(folder)


def test_code_in_the_folder_is_never_run(folder, tmp_path):
    trap = f"open({str(tmp_path / 'ran')!r}, 'w').close()"
    (folder / "custom_generate").mkdir()
    for name in ("own.py", "custom_generate/generate.py"):
        (folder / name).write_text(trap)
    change(folder / "config.json", auto_map={"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"})
    change(folder / "config.json", attn_implementation="somebody/kernel")
    change(folder / "tokenizer_config.json", auto_map={"AutoTokenizer": ["own.Tokenizer", None]})
    assert type(load(folder).model).__module__.startswith("transformers.")
    change(folder / "config.json", model_type="own")
    with pytest.raises(InputError, match="code from its own repository"):
        load(folder)
    assert not (tmp_path / "ran").exists()


def test_no_kernel_is_downloaded(folder):
    with patch("transformers.modeling_utils.kernelize") as download:
        load(folder)
    download.assert_not_called()


def test_a_model_of_another_kind_is_not_filled_up_with_random_weights(tiny_encoder):
    with pytest.raises(InputError, match="is not a causal language model: it lacks"):
        load(tiny_encoder)


def test_a_damaged_file_is_named_as_such(folder):
    (folder / "model.safetensors").write_bytes((folder / "model.safetensors").read_bytes()[:-9])
    with pytest.raises(InputError, match="Could not load"):
        load(folder)


def test_a_model_id_is_never_read_as_a_folder_and_fetches_no_code(folder, monkeypatch):
    from huggingface_hub.utils import filter_repo_objects

    def download(repository, revision, **patterns):
        files = ["config.json", "model.safetensors", "own.py", "pytorch_model.bin", "onnx/config.json"]
        asked.append((repository, revision, list(filter_repo_objects(files, **patterns))))
        return "/cache/snapshots/abc123"

    asked = []
    monkeypatch.chdir(folder.parent)
    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    found = locate("model@v2")
    assert (found.folder, found.revision) == (Path("/cache/snapshots/abc123"), "abc123")
    assert asked == [("model", "v2", ["config.json", "model.safetensors"])]
