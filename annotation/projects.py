"""Creating projects and joining them."""

from datetime import timedelta

from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotation import audit
from annotation.errors import InputError, listed, quoted
from annotation.models import Invitation, Membership, Project, Rater
from annotation.models.projects import new_token
from annotation.names import required_name

OWNER = "owner"
DEFAULT_PROJECT = "My project"
INVITATION_LIFE = timedelta(days=7)


def site_owner() -> User:
    """The first administrator. One is made if need be, with no password: they sign in by link."""
    if owner := User.objects.filter(is_superuser=True).order_by("pk").first():
        return owner
    defaults = {"is_superuser": True, "password": make_password(None)}
    return User.objects.get_or_create(username=OWNER, defaults=defaults)[0]


def find_user(name: str | None) -> User:
    """By default the site's owner."""
    if (user := User.objects.filter(username=name).first() if name else site_owner()) is None:
        raise InputError(f"There is no user {quoted(name or '')}.")
    return user


@transaction.atomic
def create_project(name: str, owner: User) -> Project:
    project = Project.objects.create(name=required_name(name, "Project"))
    project.memberships.create(user=owner, role=Membership.Role.OWNER)
    return project


@transaction.atomic
def default_project() -> Project:
    """Where commands put new datasets."""
    owner = User.objects.select_for_update(no_key=True).get(pk=site_owner().pk)
    owned = Project.objects.filter(memberships__user=owner, memberships__role=Membership.Role.OWNER)
    return owned.filter(name=DEFAULT_PROJECT).order_by("pk").first() or create_project(DEFAULT_PROJECT, owner)


def open_invitations() -> QuerySet[Invitation]:
    return Invitation.objects.filter(expires__gt=timezone.now())


def invite(project: Project, role: str, actor: str) -> Invitation:
    invitation = project.invitations.create(role=_known_role(role), expires=timezone.now() + INVITATION_LIFE)
    audit.record(actor, "invited someone", project, f"as {role}")
    return invitation


@transaction.atomic
def join(invitation: Invitation, user: User) -> None:
    """Someone who is a member already keeps their role."""
    if not Invitation.objects.filter(pk=invitation.pk).delete()[0]:
        raise InputError("This invitation has already been used.")
    Membership.objects.get_or_create(
        project=invitation.project, user=user, defaults={"role": invitation.role}
    )


def member_ids(project: int) -> dict[str, int]:
    return dict(Membership.objects.filter(project=project).values_list("user__username", "user"))


@transaction.atomic
def set_role(project: Project, name: str, role: str | None, actor: str) -> None:
    """None removes the member, and revokes the links to their work. A project always keeps an owner."""
    Project.objects.select_for_update(no_key=True).get(pk=project.pk)
    member = project.memberships.filter(user__username=name)
    if not member.exists():
        raise InputError(f"{quoted(name)} is not a member.")
    if role is None:
        for rater in Rater.objects.filter(study__project=project, user__username=name):
            Rater.objects.filter(pk=rater.pk).update(user=None, token=new_token())
        member.delete()
        audit.record(actor, "removed a member", project, name)
    else:
        member.update(role=_known_role(role))
        audit.record(actor, "changed a role", project, f"{name} is now {role}")
    if not project.memberships.filter(role=Membership.Role.OWNER).exists():
        raise InputError("A project needs an owner. Make someone else one first.")


def _known_role(role: str) -> str:
    if role not in Membership.Role.values:
        raise InputError(f"The roles are {listed(Membership.Role.values)}.")
    return role
