from datetime import timedelta

from django.conf import settings
from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone

from annotation.models import Invitation, Knock
from annotation.projects import invite, site_owner
from empathy_site.accounts import sign_in_link
from tests.factories import make_study

PASSWORD = "a long and unusual phrase"

NEW_ACCOUNT = {"password1": "a long password", "password2": "a long password"}


def test_there_is_no_default_password_or_key(project):
    assert not site_owner().has_usable_password()
    assert (settings.EMPATHY_HOME / "secret.key").stat().st_mode & 0o077 == 0
    assert len(settings.SECRET_KEY) >= 50


def test_a_sign_in_link_works_once(project, command):
    link = command("sign_in_link").strip()
    assert Client().get(link[:-2] + "x/").status_code == 403
    assert "My project" in Client().get(link, follow=True).text
    assert Client().get(link).status_code == 403


def test_a_link_lets_the_owner_set_a_password_once(project, command, client):
    client.get(command("sign_in_link").strip())
    change = {"new_password1": PASSWORD, "new_password2": PASSWORD}
    assert client.post("/account/", change).status_code == 302
    assert "old_password" in client.post("/account/", change).context["form"].errors
    assert Client().post("/sign-in/", {"username": "owner", "password": PASSWORD}).url == "/"


def test_an_invitation_admits_one_researcher_who_can_be_removed(researcher, project):
    members = f"/projects/{project.pk}/members/"
    researcher.post(members)
    link, colleague = Invitation.objects.get().get_absolute_url(), Client()
    joined = colleague.post(
        link, {"username": "second", "password1": PASSWORD, "password2": PASSWORD}, follow=True
    )
    assert "My project" in joined.text
    assert Client().get(link).status_code == 403
    assert colleague.post(members).status_code == 403
    researcher.post(members, {"remove": "second"})
    assert colleague.get(project.get_absolute_url()).status_code == 404


def test_an_invitation_expires(project, client):
    link = invite(project, "researcher", "owner").get_absolute_url()
    assert client.get(link).status_code == 200
    Invitation.objects.update(expires=timezone.now() - timedelta(seconds=1))
    assert client.get(link).status_code == 403


def test_signing_in_is_throttled_by_name_and_a_link_still_works(client, db):
    user = User.objects.create_user("ann", password="a long password")

    def sign_in(password, name="ann"):
        return client.post("/sign-in/", {"username": name, "password": password})

    assert not any("Too many" in sign_in("wrong").text for _ in range(10))
    assert "Too many tries" in sign_in("a long password").text
    assert "Too many" not in sign_in("wrong", "bob").text
    assert client.get(sign_in_link(user)).url == "/"
    Knock.objects.update(created=timezone.now() - timedelta(minutes=16))
    assert (sign_in("a long password").status_code, Knock.objects.count()) == (302, 0)


def test_a_password_is_reset_by_mail_without_telling_who_has_an_account(client, db, settings, mailoutbox):
    assert "sends no e-mail" in client.get("/sign-in/forgot/").text
    settings.SENDS_MAIL = True
    User.objects.create_user("ann", "ann@example.org", "forgotten by now")
    pages = {
        client.post("/sign-in/forgot/", {"name": name}).text for name in ["nobody", *["ANN@example.org"] * 5]
    }
    assert (len(pages), len(mailoutbox)) == (1, 3)
    link = next(word for word in mailoutbox[0].body.split() if "/sign-in/" in word)
    assert client.get(link).url == "/account/"
    client.post("/account/", {"new_password1": "a new long one", "new_password2": "a new long one"})
    assert Client().login(username="ann", password="a new long one")
    assert Client().get(link).status_code == 403
    assert "not your password" in client.post("/account/", {"save_email": "", "email": "x@example.org"}).text


def test_only_an_administrator_makes_a_link_for_someone_else(researcher):
    (other := Client()).force_login(User.objects.create_user("ann"))
    assert "/sign-in/" in researcher.post("/account/", {"reset": "ann"}).text
    assert "?reset" not in other.post("/account/", {"reset": "owner"}).text


def test_an_annotator_finds_their_work_at_home_until_they_are_removed(researcher, project, dataset):
    (ann := Client()).post(
        invite(project, "annotator", "owner").get_absolute_url(), NEW_ACCOUNT | {"username": "ann"}
    )
    assert "Nothing has been given to you yet" in ann.get("/").text
    study = make_study(dataset, name="sysA against sysB", raters=["ann", "bob"])
    own, other = (rater.get_absolute_url() for rater in study.raters.order_by("pk"))
    home = ann.get("/").text
    assert (own in home, other in home, "sysA" in home) == (True, False, False)
    researcher.post(f"/projects/{project.pk}/members/", {"remove": "ann"})
    assert (ann.get(own).status_code, "Your work" in ann.get("/").text) == (404, False)


def test_a_project_keeps_an_owner(researcher, project):
    for change in ({"remove": "owner"}, {"member": "owner", "role": "read-only"}):
        assert (
            "needs an owner" in researcher.post(f"/projects/{project.pk}/members/", change, follow=True).text
        )
    assert project.memberships.get().role == "owner"
