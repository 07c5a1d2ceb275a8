"""Every researcher's page finds its object through here. Another project's objects do not exist."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, cast

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db.models import F, Model, QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from annotation.models import Dataset, Membership, Project, Study

Role = Membership.Role

MAX_ID = 2**63 - 1  # SQLite cannot be asked about a larger number

# An annotator is in none of these: they could tell the systems apart after one look.
OWNERS = (Role.OWNER,)
WRITERS = (*OWNERS, Role.RESEARCHER)
READERS = (*WRITERS, Role.READ_ONLY)


def signed_in(request: HttpRequest) -> User:
    return cast(User, request.user)  # the middleware has sent everyone else to sign in


@dataclass(frozen=True)
class Scope:
    """The most that a request may do, whatever its user's roles. An API token narrows it."""

    role: str = Role.OWNER
    project: int | None = None


def scope_of(request: HttpRequest) -> Scope:
    return cast(Scope, vars(request).get("scope", Scope()))


def is_administrator(request: HttpRequest) -> bool:
    return signed_in(request).is_superuser and scope_of(request).role == Role.OWNER


def projects_of(request: HttpRequest, roles: Collection[str] = READERS) -> QuerySet[Project]:
    return Project.objects.filter(memberships__user=signed_in(request), memberships__role__in=roles)


def visible[Found: Model](
    request: HttpRequest, objects: QuerySet[Found], project: str, roles: Collection[str] = READERS
) -> QuerySet[Found]:
    """Those in projects where the request has one of the roles. `project` is the path to their project."""
    member, scope = f"{project}__memberships".removeprefix("__"), scope_of(request)
    conditions = {f"{member}__user": signed_in(request), f"{member}__role__in": roles}
    own: QuerySet[Any] = objects.filter(
        **conditions | ({f"{member}__project": scope.project} if scope.project else {})
    )
    own = own.annotate(own_role=F(f"{member}__role"), own_project=F(f"{member}__project"))
    return own if scope.role in roles else own.none()


def role_in(request: HttpRequest, found: Any) -> str:
    """In the project of an object that came from `visible`."""
    return max(str(found.own_role), scope_of(request).role, key=READERS.index)


def find[Found: Model](
    request: HttpRequest, objects: QuerySet[Found], project: str, pk: int, roles: Collection[str] = READERS
) -> Found:
    """A request that can change data needs a writer. Templates then find its role as `request.role`."""
    found: Any = get_object_or_404(visible(request, objects, project), pk=min(pk, MAX_ID))
    role = role_in(request, found)
    vars(request).update(role=role, can_write=role in WRITERS, project_id=found.own_project)
    require_role(request, roles)
    if request.method not in ("GET", "HEAD"):
        require_role(request, WRITERS)
    return cast(Found, found)


def require_role(request: HttpRequest, roles: Collection[str]) -> None:
    """In the project of the object that was last found."""
    if (role := vars(request)["role"]) not in roles:
        whose = "This token's role" if role == scope_of(request).role else "Your role in this project"
        raise PermissionDenied(f"{whose} is {role}. This needs the role {' or '.join(roles)}.")


def project_for(request: HttpRequest, pk: int, roles: Collection[str] = READERS) -> Project:
    return find(request, Project.objects.all(), "", pk, roles)


def dataset_for(request: HttpRequest, pk: int, roles: Collection[str] = READERS) -> Dataset:
    return find(request, Dataset.objects.filter(ready=True).select_related("project"), "project", pk, roles)


def study_for(request: HttpRequest, pk: int, roles: Collection[str] = READERS) -> Study:
    return find(request, Study.objects.select_related("project", "dataset"), "project", pk, roles)
