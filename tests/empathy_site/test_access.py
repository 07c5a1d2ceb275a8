"""Walks every URL, so that a new page cannot forget whose data it shows."""

import re

import pytest
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction

from annotation.corpus.uploads import receive
from annotation.models import Invitation, Membership, Rater, Study
from annotation.projects import create_project, invite
from annotation.studies import lifecycle
from evaluation.scoring.datasets import create_scoring_job
from evaluation.scoring.spec import ScoringSpec
from generation.lora.recipes import PREVIEW, LoraPlain
from generation.models import Bundle, TrainedModel
from generation.presets import configure
from tests.crowds import CROWD, PERSON, arrive
from tests.empathy_site.routes import routes
from tests.factories import finish, make_study, run_job

OPEN_TO_ALL = ("api/", "^api/", "r/", "c/", "s/", "healthz", "sign-", "join/")
FOR_OWNERS, FOR_WRITERS = r"/pay/|/members/", r"/(edit|crowd|amend)/$|/raters/|^/uploads/"


@pytest.fixture
def urls(project, dataset, posts, tiny_model):
    study = make_study(dataset, "cause", raters=["a", "b"], crowd=CROWD)
    arrive(study, PERSON)
    lifecycle.close(finish(study))
    invite(project, "researcher", "owner")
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
    result = {"model": "m", "columns": ["item_id"], "rows": [], "items": 0, "screens": 0, "unread": 0}
    judge = project.jobs.create(kind="judge", spec={}, state="done", result=result)
    draft = make_study(dataset, launched=False)
    values = {"rater_pk": study.raters.last().pk, "action": "close", "number": 1}

    def fill(route):
        own = values | {"pk": objects[route.split("/")[0]].pk} if "<" in route else {}
        own |= {"pk": judge.pk} if "/judge/" in route else {}
        own |= {"pk": draft.pk} if route.endswith(("/edit/", "/crowd/")) else {}
        return "/" + re.sub(r"<\w+:(\w+)>", lambda found: str(own[found[1]]), route)

    return [fill(route) for route in routes() if not route.startswith(OPEN_TO_ALL)]


def test_a_stranger_is_sent_to_sign_in(client, urls):
    for url in urls:
        assert client.get(url).url.startswith("/sign-in/")
        assert client.post(url).url.startswith("/sign-in/")


@pytest.mark.parametrize("role", ["owner", "researcher", "read-only", "annotator", "another project's owner"])
def test_every_url_as_every_role(client, project, urls, role):
    client.force_login(user := User.objects.create(username="member", is_superuser=True))
    if role in Membership.Role.values:
        project.memberships.create(user=user, role=role)
    else:
        create_project("Theirs", user)
    sees, pages = role in ("owner", "researcher", "read-only"), ""
    assert len(urls) > 50
    for url in sorted(set(urls) - {"/", "/account/", "/account/tokens/"}):
        needs = ["owner"] if re.search(FOR_OWNERS, url) else ["owner", "researcher"]
        may_open = role in needs or not re.search(f"{FOR_OWNERS}|{FOR_WRITERS}", url)
        page = client.get(url)
        assert page.status_code in (405, 404 if not sees else 200 if may_open else 403), url
        pages += b"".join(page.streaming_content).decode(errors="ignore") if page.streaming else page.text
        with transaction.atomic():
            status = client.post(url).status_code
            transaction.set_rollback(True)
        if not sees:
            assert status == 404, url
        elif role not in needs:
            assert status == (404 if re.match(r"/jobs/\d+/start/", url) else 403), url  # not that kind of job
        else:
            assert status in (200, 302, 400, 404), url
    pages += client.get("/").text
    assert ("sysA" in pages) == sees
    links = [
        *Rater.objects.values_list("token", flat=True),
        Study.objects.get(name="cause study").crowd_token,
        "C0DE",
    ]
    assert any(secret in pages for secret in links) == (role in ("owner", "researcher"))
    assert [secret in pages for secret in (PERSON, Invitation.objects.get().token)] == [role == "owner"] * 2
    with_ids = client.get(f"/studies/{Study.objects.get(name='cause study').pk}/export/?ids")
    assert (with_ids.status_code == 200) == (role == "owner")
