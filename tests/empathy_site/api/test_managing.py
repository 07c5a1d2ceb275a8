"""Looking after a team, a study's raters and their pay."""

from django.contrib.auth.models import User
from django.test import Client

from tests.crowds import CROWD, arrive
from tests.factories import corpus_rows, finish, make_dataset, make_study, mark_all, raters_of, team_study
from tests.prolific_server import TOKEN


def test_someone_is_invited_given_work_and_removed(api, dataset, client):
    project, rater = dataset.project_id, make_study(dataset).raters.first()
    assert api("post", "projects/", name="Second")["role"] == "owner"
    used, spare = (api("post", "invitations/", project=project, role="annotator") for _ in range(2))
    api("delete", f"invitations/{spare['id']}/")
    client.force_login(User.objects.create(username="member"))
    assert [client.post(one["link"]).status_code for one in (spare, used)] == [403, 302]
    api("put", f"raters/{rater.pk}/member/", username="member")
    assert rater.token in client.get("/").text
    (member,) = api.all("members/?role=annotator")
    api("patch", path := f"members/{member['id']}/", role="read-only")
    assert api("get", path)["role"] == "read-only"
    api("delete", path)
    assert {one["username"] for one in api.all("members/")} == {"owner"}


def test_a_rater_is_reinstated_and_another_erased(api, dataset):
    study = finish(make_study(dataset, raters=["x", "y", "z"]))
    x, y, _ = (f"raters/{one['id']}/" for one in api.all("raters/"))
    api("post", f"{x}exclude/", reason="Too fast")
    api("post", f"{x}reinstate/")
    api("post", f"{y}erase/", confirm="y")
    assert api("get", f"studies/{study.pk}/results/")["raters"] == ["x", "z"]


def test_a_round_is_repeated_without_an_annotator_who_left(api, project):
    study = team_study(project)
    for rater in raters_of(study):
        mark_all(rater, 0)
    api("post", f"rounds/{study.rounds.first().pk}/close/")
    assert api("put", f"raters/{rater.rater.pk}/presence/", left=True)["left"]
    api("post", f"studies/{study.pk}/repeat-round/", posts=1)
    assert sorted((one["number"], one["kind"]) for one in api.all("rounds/"))[1] == (2, "shared")
    assert [one["tasks"] for one in api.all("raters/")] == [3, 3, 2]


def test_a_finding_is_fixed(api, project):
    rows = corpus_rows(6)
    rows[1][3] += "</s>"
    path = f"studies/{make_study(make_dataset(project, rows), launched=False).pk}/"
    assert [one["kind"] for one in api("get", f"{path}check/")["findings"]] == ["leftovers"]
    assert "sysA (fixed)" in api("post", f"{path}fix/", kind="leftovers")["detail"]
    assert api("get", f"{path}check/")["findings"] == []
    api("delete", path)
    assert api.all("studies/") == []


def test_a_crowd_gets_a_new_link_and_a_new_consent_form(api, dataset):
    path = f"studies/{make_study(dataset, crowd=CROWD, steps={'consent': 'I agree.'}).pk}/"
    api("put", f"{path}consent/", text="I do agree.")
    links = api("get", path)["crowd_link"], api("post", f"{path}revoke-crowd-link/")["crowd_link"]
    old, new = (Client().get(link.partition("?")[0], {"PROLIFIC_PID": "p"}, follow=True) for link in links)
    assert old.status_code == 404 and "I do agree." in new.text


def test_a_prolific_draft_and_bonuses_that_end_up_paid_by_hand(api, dataset, prolific):
    study = make_study(dataset, crowd=CROWD)
    path, own = f"pay/{study.pk}/", {"prolific_token": TOKEN}
    api("patch", path, reward="0.90", bonus=0.3)
    api("post", f"{path}draft/", title="Replies", description="Compare them.", minutes=5, **own)
    ((_, sent),) = prolific.calls
    assert (sent["name"], sent["reward"]) == ("Replies", 90)
    assert api("get", path)["terms"]["prolific_study"] == "study1"

    arrive(study, "good").answer()
    export = b"Submission id,Participant id,Status,Completion code\ns1,good,APPROVED,C0DE\n"
    assert api.upload(f"{path}reconcile/", file=export).json() == {"detail": "Read 1 submission."}
    prolific.submissions = [
        {"id": "s1", "participant_id": "good", "status": "APPROVED", "study_code": "C0DE"}
    ]
    prolific.faults["bulk-bonus-payments/batch1/pay/"] = "hang up"
    batch = api("post", f"{path}set-up-bonuses/", **own)["batch"]
    assert "may have been paid" in api.refusal("post", f"{path}pay-bonuses/", batch=batch, **own)
    api("post", f"{path}settle/", batch=batch, paid=False)
    api("post", f"{path}paid-by-hand/", fingerprint=api("get", path)["fingerprints"]["bonus"])
    assert [(one["state"], one["total"]) for one in api("get", path)["batches"]] == [("paid", 30)]
