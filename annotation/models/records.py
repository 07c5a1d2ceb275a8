"""Who did what. No table here holds an IP address or a platform id."""

from django.db import models
from django.utils import timezone

from annotation.models.projects import Project
from annotation.models.studies import Rater, Study
from annotation.names import MAX_NAME


class Event(models.Model):
    """A line of a project's audit log. It names a rater by reference, so that erasing them reaches it."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="events")
    study = models.ForeignKey(Study, models.SET_NULL, null=True, related_name="events")
    rater = models.ForeignKey(Rater, models.SET_NULL, null=True, related_name="events")
    actor = models.CharField(max_length=MAX_NAME)
    action = models.CharField(max_length=40)
    detail = models.TextField(blank=True)
    created = models.DateTimeField(default=timezone.now)


class Look(models.Model):
    """A planned look at a study's primary comparison, as it stood then."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="looks")
    number = models.PositiveIntegerField()
    answers = models.PositiveIntegerField()
    estimate = models.FloatField(null=True)
    p = models.FloatField(null=True)
    threshold = models.FloatField()
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="one_look_per_number")]


class Knock(models.Model):
    """A recent try at signing in, or at resetting a password."""

    key = models.CharField(max_length=64, db_index=True)  # a keyed digest of the name that was typed
    created = models.DateTimeField(default=timezone.now, db_index=True)
