"""Every researcher's page finds its object through here. Another project's objects do not exist."""

from typing import cast

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from annotation.models import Dataset, Membership, Project, Study


def signed_in(request: HttpRequest) -> User:
    return cast(User, request.user)  # the middleware has sent everyone else to sign in


def projects_of(request: HttpRequest) -> QuerySet[Project]:
    return Project.objects.filter(memberships__user=signed_in(request))


def projects_owned(request: HttpRequest) -> QuerySet[Project]:
    return Project.objects.filter(
        memberships__user=signed_in(request), memberships__role=Membership.Role.OWNER
    )


def project_for(request: HttpRequest, pk: int) -> Project:
    return get_object_or_404(projects_of(request), pk=pk)


def dataset_for(request: HttpRequest, pk: int) -> Dataset:
    datasets = Dataset.objects.filter(ready=True, project__in=projects_of(request))
    return get_object_or_404(datasets.select_related("project"), pk=pk)


def study_for(request: HttpRequest, pk: int) -> Study:
    studies = Study.objects.filter(project__in=projects_of(request))
    return get_object_or_404(studies.select_related("project", "dataset"), pk=pk)
