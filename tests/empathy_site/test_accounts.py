from datetime import timedelta

from django.conf import settings
from django.test import Client
from django.utils import timezone

from annotation.models import Invitation
from annotation.projects import invite, site_owner

PASSWORD = "a long and unusual phrase"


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
    assert colleague.post(members).status_code == 404
    researcher.post(members, {"remove": "second"})
    assert colleague.get(project.get_absolute_url()).status_code == 404


def test_an_invitation_expires(project, client):
    link = invite(project).get_absolute_url()
    assert client.get(link).status_code == 200
    Invitation.objects.update(expires=timezone.now() - timedelta(seconds=1))
    assert client.get(link).status_code == 403
