"""Fixtures for what a machine may lack. A skip names what is missing; in CI it is a failure instead."""

import os
import shutil
from pathlib import Path

import pytest

from tests.local_services import RedisServer, find_initdb, running_postgres
from tests.local_site import free_port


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


@pytest.fixture(scope="session")
def new_postgres_database():
    """Starts a server of its own, and returns a function that makes an empty database and gives its URL."""
    with running_postgres(need(find_initdb(), "PostgreSQL (services suite)")) as server:
        yield server.new_database


@pytest.fixture(scope="session")
def redis_server(tmp_path_factory):
    need(shutil.which("redis-server"), "Redis (services suite)")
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
