"""The one way to load a model. It runs no code from the model's folder or a hub, and unpickles nothing."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

import orjson
import torch
import transformers
from safetensors import SafetensorError

from annotation.errors import InputError, listed, quoted
from generation.devices import best_device
from generation.jobs.progress import is_out_of_memory
from generation.locations import Located

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()

IGNORED = -100  # a label that torch's losses skip
SAFE = {"trust_remote_code": False, "local_files_only": True}


@contextmanager
def guarded(source: Located, what: str) -> Iterator[None]:
    # `use_safetensors` is not enough: a shard index or an adapter's settings can still point at a pickle.
    pickles_refused = patch("torch.load", side_effect=ValueError("Some of its weights are in a pickle."))
    try:
        with pickles_refused:
            yield
    except (OSError, ValueError, KeyError, ImportError, RuntimeError, SafetensorError) as error:
        if is_out_of_memory(error):
            raise
        cause = (str(error).strip() or type(error).__name__).splitlines()[0]
        if "custom code" in cause:
            cause = "It needs code from its own repository, which is never run."
        raise InputError(
            f"Could not load {quoted(source.name, 200)} as {what} with safetensors weights. Details: {cause}"
        ) from None


def load_config(source: Located, **changes: Any) -> Any:
    with guarded(source, "a model"):
        config = transformers.AutoConfig.from_pretrained(source.folder, **SAFE, **changes)
    config._attn_implementation = None  # it could name a kernel, which is code, to download
    return config


def load_tokenizer(source: Located, **options: Any) -> Any:
    with guarded(source, "a model"):
        tokenizer = transformers.AutoTokenizer.from_pretrained(source.folder, **SAFE, **options)
    if len(tokenizer) <= len(tokenizer.added_tokens_decoder):  # transformers builds an empty one instead
        raise InputError(f"{quoted(source.name, 200)} has no tokeniser files.")
    return tokenizer


def load_model(
    auto: Any, source: Located, what: str, config: Any = None, new: tuple[str, ...] = (), **options: Any
) -> Any:
    """`auto` is an AutoModel class. Only weights with one of `new` in their name may start at random."""
    # Left to itself on a GPU, transformers downloads compiled kernels and runs them.
    options = {"dtype": torch.float32, "device_map": best_device(), "use_kernels": False} | options
    config = config or load_config(source)
    with guarded(source, what):
        model, report = auto.from_pretrained(
            source.folder, config=config, use_safetensors=True, output_loading_info=True, **SAFE, **options
        )
    if missing := sorted(name for name in report["missing_keys"] if not any(part in name for part in new)):
        raise InputError(f"{quoted(source.name, 200)} is not {what}: it lacks {listed(missing[:3])}.")
    return model


def longest_input(tokenizer: Any, config: Any) -> int:
    """RoBERTa's positions start at 2, and a tokeniser need not know its limit."""
    positions = getattr(config, "max_position_embeddings", 512)
    return int(tokenizer.model_max_length if tokenizer.model_max_length <= positions else positions - 2)


def vocabulary_of(tokenizer: Any) -> str:
    """Equal for two models that split text alike. Only those have comparable perplexities."""
    special = {token.content for token in tokenizer.added_tokens_decoder.values()}
    return hashlib.sha256(orjson.dumps(sorted(tokenizer.get_vocab().keys() - special))).hexdigest()[:8]
