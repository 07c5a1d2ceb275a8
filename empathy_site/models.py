"""What belongs to a person's account and not to a project."""

from django.conf import settings
from django.db import models
from django.utils import timezone

from annotation.access import READERS
from annotation.models import Project
from annotation.names import MAX_NAME


class ApiToken(models.Model):
    """Only a digest is stored, so neither the database nor a backup gives the token away."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="api_tokens")
    name = models.CharField(max_length=MAX_NAME)
    digest = models.CharField(max_length=64, unique=True)
    role = models.CharField(max_length=20, choices=[(role.value, role.label) for role in READERS])
    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="+")  # None for all
    created = models.DateTimeField(default=timezone.now)
    expires = models.DateTimeField()
    last_used = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "name"], name="one_token_per_name")]
