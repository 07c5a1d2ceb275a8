"""Every researcher's page finds its object through here. Another project's objects do not exist."""

from collections.abc import Collection
from typing import Any, TypeVar, cast

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db.models import F, Model, QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from annotation.models import Dataset, Membership, Project, Study

Found = TypeVar("Found", bound=Model)
Role = Membership.Role

# An annotator is in none of these: they could tell the systems apart after one look.
OWNERS = (Role.OWNER,)
WRITERS = (*OWNERS, Role.RESEARCHER)
READERS = (*WRITERS, Role.READ_ONLY)


def signed_in(request: HttpRequest) -> User:
    return cast(User, request.user)  # the middleware has sent everyone else to sign in


def projects_of(request: HttpRequest, roles: Collection[str] = READERS) -> QuerySet[Project]:
    return Project.objects.filter(memberships__user=signed_in(request), memberships__role__in=roles)


def find(
    request: HttpRequest, objects: QuerySet[Found], project: str, pk: int, roles: Collection[str] = READERS
) -> Found:
    """`project` is the path from an object to its project. A request that can change data needs a writer.

    Templates then find the person's role as `request.role`.
    """
    member = f"{project}__memberships".removeprefix("__")
    own = objects.filter(**{f"{member}__user": signed_in(request), f"{member}__role__in": READERS})
    found: Any = get_object_or_404(
        own.annotate(own_role=F(f"{member}__role"), own_project=F(f"{member}__project")), pk=pk
    )
    vars(request).update(
        role=found.own_role, can_write=found.own_role in WRITERS, project_id=found.own_project
    )
    require_role(request, roles)
    if request.method not in ("GET", "HEAD"):
        require_role(request, WRITERS)
    return cast(Found, found)


def require_role(request: HttpRequest, roles: Collection[str]) -> None:
    """In the project of the object that was last found."""
    if (role := vars(request)["role"]) not in roles:
        raise PermissionDenied(f"Your role in this project is {role}. This needs {' or '.join(roles)}.")


def project_for(request: HttpRequest, pk: int, roles: Collection[str] = READERS) -> Project:
    return find(request, Project.objects.all(), "", pk, roles)


def dataset_for(request: HttpRequest, pk: int, roles: Collection[str] = READERS) -> Dataset:
    return find(request, Dataset.objects.filter(ready=True).select_related("project"), "project", pk, roles)


def study_for(request: HttpRequest, pk: int, roles: Collection[str] = READERS) -> Study:
    return find(request, Study.objects.select_related("project", "dataset"), "project", pk, roles)
