import pytest
from django.test import Client
from django.urls import get_resolver

from empathy_site import limits
from empathy_site.policy import FURTHER
from tests.crowds import CROWD, arrive
from tests.empathy_site.api.client import Api
from tests.factories import make_study, raters_of

FORM = "multipart/form-data; boundary=x"


@pytest.fixture
def few(monkeypatch):
    monkeypatch.setattr(limits, "counts", limits.Counts())
    monkeypatch.setattr(limits, "REQUESTS", 20)
    monkeypatch.setattr(limits, "PASSWORDS", 3)


def statuses(send, times=21):
    return [send().status_code for _ in range(times)]


def test_a_class_behind_one_address_costs_that_address_one_request_each(few, dataset):
    study = make_study(dataset, raters_per_item=10, crowd=CROWD | {"tasks_per_rater": 3})
    for number in range(20):
        assert arrive(study, f"p{number}").answer()["completion_code"] == "C0DE"


def test_one_busy_caller_waits_and_others_at_the_same_address_do_not(few, dataset, researcher):
    busy, other, _ = raters_of(make_study(dataset))
    script = Api()
    for send in (
        lambda: script.send("get", "projects/"),
        lambda: researcher.get("/"),
        lambda: Client().get("/sign-in/"),
        lambda: Client().get(busy.rater.get_absolute_url()),
    ):
        assert statuses(send) == [200] * 20 + [429]
    refused = busy.get()
    assert (refused.status_code, refused.json()["code"]) == (429, "too_many")
    assert 0 < int(refused["Retry-After"]) <= 60
    assert script.refusal("get", "projects/").startswith("429 too_many: The limit is 20")
    assert other.answer() == {"task": None}
    assert Api()("get", "projects/")["count"] == 1
    limits.counts.ends = 0
    assert busy.task()


@pytest.mark.parametrize(("behind_proxy", "another"), [(True, 200), (False, 429)])
def test_passwords_are_limited_by_the_address_that_a_proxy_saw(few, db, settings, behind_proxy, another):
    settings.BEHIND_PROXY = behind_proxy

    def sign_in(forwarded):
        return Client().post(
            "/sign-in/", {"username": forwarded, "password": "x"}, headers={"X-Forwarded-For": forwarded}
        )

    assert [sign_in(f"10.0.0.{claimed}, 192.0.2.1").status_code for claimed in range(4)] == [
        200,
        200,
        200,
        429,
    ]
    assert sign_in("192.0.2.2").status_code == another
    assert Client().get("/sign-in/").status_code == 200


def test_a_body_past_the_limit_is_refused_unread(researcher, project):
    def claim(client, path, length):
        return client.generic("POST", path, b"--x--", FORM, CONTENT_LENGTH=str(length))

    assert "sign in first" in (stranger := claim(Client(), "/sign-in/", 3 * 10**6)).text
    assert (
        "limit is 1,000 MB"
        in (member := claim(researcher, f"/projects/{project.pk}/upload/", 2 * 10**9)).text
    )
    assert (script := claim(Api().client, "/api/v1/datasets/", 2 * 10**9)).json()["code"] == "too_large"
    assert {stranger.status_code, member.status_code, script.status_code} == {413}
    assert claim(Client(), "/api/v1/datasets/", 10**8).status_code == 401


def test_only_the_pages_that_need_more_get_more_than_the_strict_policy(researcher, dataset):
    def more(path):
        policy = researcher.get(path)["Content-Security-Policy"]
        assert policy.startswith("default-src 'self';")
        return [part for part in policy.split("; ") if "unsafe" in part or "data:" in part]

    study = make_study(dataset)
    for path in ("/", "/nowhere/", f"/datasets/{dataset.pk}/", study.raters.first().get_absolute_url()):
        assert more(path) == []
    assert more("/api/") == ["img-src 'self' data:"]
    assert more(f"/studies/{study.pk}/results/") == ["style-src-attr 'unsafe-inline'"]
    assert FURTHER.keys() <= set(get_resolver().reverse_dict)
