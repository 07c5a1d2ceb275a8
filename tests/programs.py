"""Fixtures for what a machine may lack. A skip names what is missing; in CI it is a failure instead."""

import itertools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg
import pytest
import redis

from tests.local_site import free_port, wait_for


def need(found, what):
    if not found:
        (pytest.fail if os.environ.get("EMPATHY_TEST_NO_SKIPS") else pytest.skip)(f"needs {what}")
    return found


@pytest.fixture(scope="session")
def public_data():
    folder = os.environ.get("EMPATHY_TEST_DATA")
    return Path(need(folder and Path(folder).is_dir() and folder, "public data sets in EMPATHY_TEST_DATA"))


@pytest.fixture(scope="session")
def chromium():
    found = os.environ.get("CHROMIUM") or next(
        filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
    )
    return need(found, "Chromium (browser suite)")


def _answers(connect):
    try:
        return connect()
    except (psycopg.OperationalError, redis.ConnectionError):
        return False


@pytest.fixture(scope="session")
def new_postgres_database():
    """Starts a server of its own, and returns a function that makes an empty database and gives its URL."""
    initdb = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None) or shutil.which("initdb")
    programs = Path(need(initdb, "PostgreSQL (services suite)")).resolve().parent
    user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        quiet = {"user": user, "cwd": folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        setup = ["-D", "data", "-U", "test", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"]
        subprocess.run([programs / "initdb", *setup], check=True, **quiet)
        port, numbers = free_port(), itertools.count()
        url = f"postgres://test@127.0.0.1:{port}"
        listen = ["-D", "data", "-h", "127.0.0.1", "-p", str(port), "-k", folder]
        with subprocess.Popen([programs / "postgres", *listen], **quiet) as server:
            admin = wait_for(lambda: _answers(lambda: psycopg.connect(f"{url}/postgres", autocommit=True)))

            def create():
                name = f"site{next(numbers)}"
                admin.execute(f"CREATE DATABASE {name}")
                return f"{url}/{name}"

            yield create
            admin.close()
            server.send_signal(2)  # fast shutdown


@pytest.fixture(scope="session")
def new_redis_database(tmp_path_factory):
    program = need(shutil.which("redis-server"), "Redis (services suite)")
    port, numbers = free_port(), itertools.count()
    command = [program, "--bind", "127.0.0.1", "--port", str(port), "--save", "", "--databases", "64"]
    with subprocess.Popen(command, cwd=tmp_path_factory.mktemp("redis"), stdout=subprocess.DEVNULL) as server:
        wait_for(lambda: _answers(redis.Redis("127.0.0.1", port).ping))
        yield lambda: f"redis://127.0.0.1:{port}/{next(numbers)}"
        server.terminate()


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """A folder with a real, untrained causal model, so that no test downloads one."""
    import torch
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers
    from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

    symbols = ["<|end|>", *sorted(pre_tokenizers.ByteLevel.alphabet())]
    core = Tokenizer(models.BPE({symbol: index for index, symbol in enumerate(symbols)}, []))
    core.pre_tokenizer, core.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=core, eos_token="<|end|>")
    tokenizer.chat_template = (
        "{% for m in messages %}{{ m.role }}: {{ m.content }}<|end|>{% endfor %}assistant:"
    )
    torch.manual_seed(0)
    size = {"hidden_size": 64, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = LlamaConfig(
        vocab_size=len(symbols), max_position_embeddings=512, eos_token_id=0, initializer_range=0.3, **size
    )
    folder = tmp_path_factory.mktemp("model")
    LlamaForCausalLM(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)
