"""A script that calls the REST API with a token of its own."""

import csv
import io
import json
from itertools import count

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from annotation.projects import site_owner
from empathy_site.api import tokens

NUMBERS = count()


class Api:
    def __init__(self, user=None, role="owner", project=None):
        self.token = tokens.issue(user or site_owner(), f"token {next(NUMBERS)}", role, project)
        self.client = Client(headers={"Authorization": f"Bearer {self.token}"})

    def send(self, verb, path, body=None):
        path = "/api/v1/" + path.removeprefix("/api/v1/")
        content = "" if body is None else json.dumps(body)
        return self.client.generic(verb.upper(), path, content, "application/json")

    def __call__(self, verb, path, **body):
        """The reply to a request that must succeed."""
        response = self.send(verb, path, body or None)
        assert response.status_code < 300, response.text
        return response.json() if response.content else None

    def refusal(self, verb, path, **body):
        response = self.send(verb, path, body or None)
        assert list(response.json()) == ["code", "detail"]
        return f"{response.status_code} {response.json()['code']}: {response.json()['detail']}"

    def upload(self, path, **fields):
        """Bytes are sent as a CSV file."""
        files = {k: SimpleUploadedFile("a.csv", v) for k, v in fields.items() if isinstance(v, bytes)}
        return self.client.post(f"/api/v1/{path}", fields | files)

    def all(self, path):
        return self("get", path)["results"]

    def download(self, path):
        response = self.send("get", path)
        assert response.status_code == 200, response.text
        return b"".join(response.streaming_content)

    def table(self, path):
        return list(csv.DictReader(io.StringIO(self.download(path).decode())))
