"""Walks every URL, so that a new page cannot forget whose data it shows."""

import re

import pytest
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import get_resolver

from annotation.corpus.uploads import receive
from annotation.projects import create_project
from annotation.studies import lifecycle
from evaluation.scoring.datasets import create_scoring_job
from evaluation.scoring.spec import ScoringSpec
from generation.lora.recipes import PREVIEW, LoraPlain
from generation.models import Bundle, TrainedModel
from generation.presets import configure
from tests.factories import finish, make_study, run_job

OPEN_TO_ALL = ("api/", "r/", "c/", "healthz", "sign-", "join/")


def routes(patterns=None):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        yield from (
            routes(pattern.url_patterns) if hasattr(pattern, "url_patterns") else [str(pattern.pattern)]
        )


@pytest.fixture
def urls(project, dataset, posts, tiny_model):
    lifecycle.close(study := finish(make_study(dataset, "cause")))
    trained = project.jobs.create(kind="t5", spec={}, state="done", result={"figures": [["Items", "1"]]})
    response = dataset.systems.first().responses.first()
    preview = configure(LoraPlain, "small", {"model": tiny_model}).job_for(posts, "cpu", PREVIEW)
    objects = {
        "figure-tags": response.figure_tags.create(start=0, end=1, figure="idiom", detected=True),
        "training-texts": run_job(preview),
        "projects": project,
        "datasets": dataset,
        "studies": study,
        "responses": response,
        "uploads": receive(project, SimpleUploadedFile("a.csv", b"id,text\n1,a")),
        "jobs": run_job(create_scoring_job(dataset, ScoringSpec())),
        "models": TrainedModel.objects.create(
            job=trained, task="t5", bundle=Bundle.objects.get(job__kind="score")
        ),
    }
    values = {"rater_pk": study.raters.first().pk, "action": "close", "number": 1}

    def fill(route):
        own = values | {"pk": objects[route.split("/")[0]].pk} if "<" in route else {}
        return "/" + re.sub(r"<\w+:(\w+)>", lambda found: str(own[found[1]]), route)

    return [fill(route) for route in routes() if not route.startswith(OPEN_TO_ALL)]


def test_a_member_can_open_every_page(researcher, urls):
    assert len(urls) > 20
    assert {researcher.get(url).status_code for url in urls} == {200, 405}


def test_a_stranger_is_sent_to_sign_in(client, urls):
    for url in urls:
        assert client.get(url).url.startswith("/sign-in/")
        assert client.post(url).url.startswith("/sign-in/")


def test_a_member_of_another_project_finds_nothing(client, urls):
    client.force_login(outsider := User.objects.create(username="outsider", is_superuser=True))
    create_project("Theirs", outsider)
    for url in set(urls) - {"/", "/account/"}:
        assert client.get(url).status_code in (404, 405), url
        assert client.post(url).status_code == 404, url
    assert "My project" not in client.get("/").text
