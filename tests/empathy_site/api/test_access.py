"""Walks every operation of the OpenAPI document, so that a new one cannot forget whose data it shows."""

import re
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from annotation.models import Invitation, Rater
from annotation.projects import create_project, site_owner
from empathy_site.models import ApiToken
from tests.crowds import PERSON
from tests.empathy_site.api.client import Api

FOR_OWNERS = (
    r"get /pay/|get /invitations/\d|(post|patch|delete) /(pay|members|invitations)/\d|/erase/"
    r"|delete /studies/"
)


def operations(openapi, objects):
    for path, verbs in openapi["paths"].items():
        path = path.removeprefix("/api/v1")
        path = path.format(id=objects[path.split("/")[1]].pk) if "{" in path else path
        yield from ((verb, path) for verb in verbs)


def holder(kind, project):
    user = User.objects.create(username="member", is_superuser=True)
    if kind == "owner of another project":
        create_project("Theirs", user)
        return Api(user)
    if kind == "token for another project":
        return Api(project=create_project("Other", site_owner()))
    if kind.endswith(" token"):
        return Api(role=kind.removesuffix(" token"))
    project.memberships.create(user=user, role=kind)
    return Api(user)


@pytest.mark.parametrize(
    "kind",
    [
        *("owner", "researcher", "read-only", "annotator", "researcher token", "read-only token"),
        *("owner of another project", "token for another project"),
    ],
)
def test_every_operation_as_every_role_and_token(project, objects, openapi, kind):
    api, role, seen = holder(kind, project), kind.removesuffix(" token"), ""
    sees = role in ("owner", "researcher", "read-only")
    for verb, path in operations(openapi, objects):
        with transaction.atomic():
            response = api.send(verb, path[1:])
            transaction.set_rollback(True)
        seen += (
            b"".join(response.streaming_content).decode(errors="ignore")
            if response.streaming
            else response.text
        )
        needs = ["owner"] + ["researcher"] * (not re.search(FOR_OWNERS, f"{verb} {path}"))
        needs += ["read-only"] * (verb == "get" and len(needs) == 2 and "workbook" not in path)
        if re.search(r"/\d+/", path):
            expected = [404] if not sees else [200, 201, 202, 204, 400] if role in needs else [403]
            assert response.status_code in expected, (verb, path, response.text)
        elif verb == "get":
            assert response.status_code == 200, path
    assert ("sysA" in seen) == sees
    links = [*Rater.objects.values_list("token", flat=True), objects["studies"].crowd_token, "C0DE"]
    assert any(secret in seen for secret in links) == (role in ("owner", "researcher"))
    assert [secret in seen for secret in (PERSON, Invitation.objects.get().token)] == [role == "owner"] * 2
    with_ids = api.send("get", f"studies/{objects['studies'].pk}/export/?platform_ids=true")
    assert (with_ids.status_code == 200) == (role == "owner")


@pytest.mark.parametrize(
    "kind", ["read-only", "read-only token", "owner of another project", "token for another project"]
)
def test_nothing_is_created_in_a_project_without_the_right_to_write_there(project, objects, kind):
    api, refused = holder(kind, project), "403" if "read" in kind else "404"
    dataset, study = objects["datasets"].pk, objects["studies"].pk
    assert api.refusal("post", "samples/", dataset=dataset, name="s").startswith(refused)
    assert api.refusal("post", "raters/", study=study, name="r").startswith(refused)
    assert api.refusal("post", "invitations/", project=project.pk).startswith(refused)
    assert api.refusal("post", "models/", method="t5", dataset=dataset).startswith(refused)
    assert api.refusal("post", "models/", method="emotion", project=project.pk).startswith(refused)
    assert api.upload("datasets/", project=project.pk, name="d", files=b"id,text\n1,a").status_code == int(
        refused
    )
    spec = {"name": "s", "dataset": "data", "protocol": "ab", "systems": ["sysA", "sysB"]}
    assert re.match("403|400 invalid: There is no dataset", api.refusal("post", "studies/", **spec))
    assert (api.send("post", "projects/", {"name": "New"}).status_code == 403) == ("token" in kind)
    assert (api.send("post", "plan/", {"difference": 0.5, "pilot": study}).status_code == 404) == (
        "another" in kind
    )


def test_without_a_live_token_nothing_answers_even_when_signed_in(researcher, api, objects, openapi):
    for verb, path in operations(openapi, objects):
        response = researcher.generic(verb.upper(), f"/api/v1{path}")
        assert (response.status_code, response.json()["code"]) == (401, "bad_token"), path
    rater = {"Authorization": f"Bearer {objects['raters'].token}"}
    assert researcher.get("/api/v1/studies/", headers=rater).status_code == 401
    ApiToken.objects.update(expires=timezone.now() - timedelta(seconds=1))
    assert "expired" in api.refusal("get", "projects/")


def test_a_token_is_shown_once_is_stored_as_a_digest_and_can_be_revoked(researcher, project, command):
    fields = {"name": "notebook", "role": "read-only", "project": project.pk, "days": 1}
    (secret,) = set(re.findall(r"empathy_\w{40}", researcher.post("/account/tokens/", fields).text))
    assert secret not in researcher.get("/account/tokens/").text + str(list(ApiToken.objects.values()))
    assert "already a token called" in researcher.post("/account/tokens/", fields).text
    printed = command("token", "script").strip()

    def role(token):
        reply = researcher.get("/api/v1/projects/", headers={"Authorization": f"Bearer {token}"}).json()
        return reply.get("code") or reply["results"][0]["role"]

    assert [role(secret), role(printed)] == ["read-only", "researcher"]
    researcher.post("/account/tokens/", {"revoke": "notebook"})
    command("token", "script", "--revoke")
    assert [role(secret), role(printed)] == ["bad_token"] * 2


def test_only_an_administrators_owner_token_names_a_folder(project, dataset, tmp_path):
    run = {"method": "zero-shot", "system": "new", "settings": {"model": str(tmp_path)}}
    assert "Only a site administrator" in Api(role="researcher").refusal(
        "post", f"datasets/{dataset.pk}/generate/", **run
    )
    assert Api()("post", f"datasets/{dataset.pk}/generate/", **run)["state"] == "queued"
