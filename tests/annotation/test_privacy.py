import logging

from django.apps import apps
from django.core import serializers
from django.test import Client

from annotation.models import Event, Judgment, Rater
from annotation.pay.submissions import as_submission, store_submissions
from annotation.studies.caching import results_version
from annotation.studies.progress import free_seats
from tests.crowds import CROWD, PERSON, arrive, enter, work
from tests.factories import exported, make_study, mark_all, raters_of, team_study


def everything_stored():
    return "".join(serializers.serialize("json", model.objects.all()) for model in apps.get_models())


def page_of(rater):
    return f"/studies/{rater.study_id}/raters/{rater.pk}/"


def test_no_address_is_stored_and_no_link_is_a_referrer(dataset):
    study = make_study(dataset, crowd=CROWD)
    visitor = Client(REMOTE_ADDR="203.0.113.77", headers={"X-Forwarded-For": "203.0.113.78"})
    page = visitor.get(f"/c/{study.crowd_token}/?PROLIFIC_PID={PERSON}", follow=True)
    visitor.post("/sign-in/", {"username": "my secret password", "password": "x"})
    assert page["Referrer-Policy"] == "strict-origin"
    assert not any(text in everything_stored() for text in ("203.0.113", "my secret"))


def test_an_error_is_logged_without_the_token(dataset, monkeypatch, caplog):
    study = make_study(dataset, crowd=CROWD)
    token = arrive(study, PERSON).rater.token
    for name in ("step_pages.identify", "entry._enter"):
        monkeypatch.setattr(f"annotation.raters.{name}", lambda *_: 1 / 0)
    for path in (f"/r/{token}/", f"/c/{study.crowd_token}/?PROLIFIC_PID={PERSON}"):
        assert Client(raise_request_exception=False).get(path).status_code == 500
    handler = next(one for one in logging.getLogger().handlers if one.name == "stderr")
    lines = "".join(map(handler.format, caplog.records))
    assert lines.count("[hidden]") >= 2 and not any(
        secret in lines for secret in (token, study.crowd_token, PERSON)
    )


def test_a_link_can_be_revoked(researcher, dataset):
    study = make_study(dataset, crowd=CROWD)
    (old := arrive(study, PERSON)).answer(2)
    researcher.post(page_of(old.rater), {"revoke": ""})
    assert (old.get().status_code, (new := arrive(study, PERSON)).task()["number"]) == (401, 3)
    researcher.post(f"/studies/{study.pk}/do/revoke/")
    assert (enter(study, "other").status_code, new.get().status_code) == (404, 200)


def test_one_action_erases_a_person_from_every_study(researcher, dataset):
    studies = [
        make_study(dataset, name=name, items=5, raters_per_item=2, crowd=CROWD, steps={"survey": ["Well?"]})
        for name in "ab"
    ]
    for study in studies:
        for person in ("other", PERSON):
            work(rater := arrive(study, person))
        Client().post(rater.rater.get_absolute_url(), {"step": "survey", "question-0": "I live in Oslo"})
        store_submissions(study, [as_submission(PERSON, "submission-1", "APPROVED")])
    researcher.post(page_of(rater.rater), {"reason": "Wrote about Oslo"})
    before = list(map(results_version, studies))
    assert "type crowd-0002" in researcher.post(page_of(rater.rater), {"erase": "yes"}).text
    researcher.post(page_of(rater.rater), {"erase": "crowd-0002"})
    assert not any(
        text in everything_stored() for text in (PERSON, "Oslo", "submission-1", rater.rater.token)
    )
    for study, version in zip(studies, before, strict=True):
        assert ({row["rater"] for row in exported(study, everything=True)}, free_seats(study)) == (
            {"crowd-0001"},
            5,
        )
        assert results_version(study) != version
        assert all(
            researcher.get(f"/studies/{study.pk}/{tab}").status_code == 200
            for tab in ("", "pay/", "quality/")
        )
    assert Judgment.objects.count() == 10


def test_erasing_an_annotator_deals_their_work_again(researcher, project):
    study = team_study(project, raters=["ann", "bob", "zelda"], rounds=[{"kind": "split", "overlap": 0}])
    ann, bob, zelda = raters_of(study)
    mark_all(zelda, 0)
    researcher.post(page_of(zelda.rater), {"erase": "zelda"})
    for rater in (ann, bob):
        mark_all(rater, 1)
    assert "zelda" not in everything_stored()
    assert len({row["item_id"] for row in exported(study)}) == 6
    assert researcher.get(study.get_absolute_url()).status_code == 200


def test_launches_exclusions_and_exports_are_logged(researcher, project, dataset, command):
    study = make_study(dataset, launched=False, crowd=CROWD)
    researcher.post(f"/studies/{study.pk}/do/launch/")
    work(arrive(study, PERSON))
    researcher.post(page_of(Rater.objects.get()), {"reason": "Too fast"})
    researcher.post(page_of(Rater.objects.get()), {"reinstate": ""})
    assert (
        PERSON
        not in b"".join(researcher.get(f"/studies/{study.pk}/export/?raters").streaming_content).decode()
    )
    assert PERSON in command("export", study.name, "--raters", "--platform-ids")
    assert list(Event.objects.order_by("pk").values_list("actor", "action", "detail")) == [
        ("owner", "launched", ""),
        ("owner", "excluded", "Too fast"),
        ("owner", "reinstated", ""),
        ("owner", "exported", f"{study.name}-raters.csv"),
        ("the command line", "exported", f"{study.name} raters, with platform ids"),
    ]
    assert "Too fast" in researcher.get(f"/projects/{project.pk}/log/").text
