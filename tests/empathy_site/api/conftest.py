import json
from itertools import count

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from annotation.causes import rounds
from annotation.corpus.filters import Selection
from annotation.corpus.selecting import save_sample
from annotation.projects import invite, site_owner
from annotation.studies import lifecycle
from empathy_site.api import document, tokens
from evaluation.scoring.datasets import create_scoring_job
from evaluation.scoring.spec import ScoringSpec
from generation.models import Bundle, TrainedModel
from tests.crowds import CROWD, arrive
from tests.factories import finish, make_dataset, make_study, mark_all, raters_of, run_job

PERSON = "0123456789abcdef01234567"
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


@pytest.fixture
def api(project):
    return Api()


@pytest.fixture(scope="session")
def openapi():
    return json.loads(document._generate())


@pytest.fixture
def objects(project, dataset, prolific):
    """One of each kind, by the first part of its address."""
    study = make_study(dataset, "rating", raters=["a", "b"], crowd=CROWD)
    arrive(study, PERSON)
    lifecycle.close(finish(study))
    posts = make_dataset(
        project, [["id", "post", "reference"], ["p", "I moved in May. Nobody calls.", "Oh"]], "posts"
    )
    team = make_study(posts, "cause", raters=["a", "b"], rounds=[{"kind": "shared"}])
    for rater in raters_of(team):
        mark_all(rater, 0)
    rounds.close_round(team, 1)
    scoring = run_job(create_scoring_job(dataset, ScoringSpec()))
    trained = project.jobs.create(kind="t5", spec={}, state="done")
    response = dataset.systems.last().responses.first()
    return {
        "projects": project,
        "members": project.memberships.first(),
        "invitations": invite(project, "researcher", "owner"),
        "events": project.events.first(),
        "datasets": dataset,
        "samples": save_sample(dataset, "all", Selection()),
        "items": response.item,
        "systems": response.system,
        "responses": response,
        "figure-tags": response.figure_tags.create(start=0, end=1, figure="idiom", detected=True),
        "studies": study,
        "raters": study.raters.first(),
        "rounds": team.rounds.get(),
        "pairs": team.units.get(),
        "pay": study,
        "jobs": scoring,
        "models": TrainedModel.objects.create(job=trained, task="t5", bundle=Bundle.objects.get(job=scoring)),
    }
