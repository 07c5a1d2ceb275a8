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
def pdflatex():
    return need(shutil.which("pdflatex"), "pdflatex, with booktabs and geometry")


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


class RedisServer:
    """It keeps nothing on disk, so a restart loses every message."""

    def __init__(self, folder):
        self.folder, self.port, self.numbers = folder, free_port(), itertools.count()

    def start(self):
        program = need(shutil.which("redis-server"), "Redis (services suite)")
        command = [
            program,
            "--bind",
            "127.0.0.1",
            "--port",
            str(self.port),
            "--save",
            "",
            "--databases",
            "64",
        ]
        self.process = subprocess.Popen(command, cwd=self.folder, stdout=subprocess.DEVNULL)
        wait_for(lambda: _answers(redis.Redis("127.0.0.1", self.port).ping))

    def kill(self):
        self.process.kill()
        self.process.wait()

    def new_database(self):
        return f"redis://127.0.0.1:{self.port}/{next(self.numbers)}"


@pytest.fixture(scope="session")
def redis_server(tmp_path_factory):
    (server := RedisServer(tmp_path_factory.mktemp("redis"))).start()
    yield server
    server.kill()


@pytest.fixture
def s3_variables():
    """A stand-in for S3 on loopback, with an empty bucket."""
    import boto3
    from moto.server import ThreadedMotoServer

    (server := ThreadedMotoServer("127.0.0.1", port := free_port(), verbose=False)).start()
    keys = {"aws_access_key_id": "test", "aws_secret_access_key": "test"}
    url = f"http://127.0.0.1:{port}"
    boto3.client("s3", "us-east-1", endpoint_url=url, **keys).create_bucket(Bucket="models")
    places = {
        "EMPATHY_STORAGE": "s3://models/site",
        "AWS_ENDPOINT_URL": url,
        "AWS_DEFAULT_REGION": "us-east-1",
    }
    yield (
        places | {name.upper(): value for name, value in keys.items()} | {"AWS_EC2_METADATA_DISABLED": "true"}
    )
    server.stop()
