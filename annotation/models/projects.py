"""Projects, which own everything, and who may open them."""

import secrets

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from annotation.names import MAX_NAME


def new_token() -> str:
    return secrets.token_hex(16)


class Project(models.Model):
    name = models.CharField(max_length=MAX_NAME)
    created = models.DateTimeField(default=timezone.now)

    def get_absolute_url(self) -> str:
        return reverse("project", args=[self.pk])


class Membership(models.Model):
    class Role(models.TextChoices):
        OWNER = "owner", "owner"
        RESEARCHER = "researcher", "researcher"
        ANNOTATOR = "annotator", "annotator"
        READ_ONLY = "read-only", "read-only"

    project = models.ForeignKey(Project, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=20, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="one_membership_per_user")]


class Invitation(models.Model):
    """A link that lets one person join. It is deleted when used."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="invitations")
    token = models.CharField(max_length=64, unique=True, default=new_token)
    role = models.CharField(max_length=20, choices=Membership.Role, default=Membership.Role.RESEARCHER)
    expires = models.DateTimeField()

    def get_absolute_url(self) -> str:
        return reverse("join", args=[self.token])
