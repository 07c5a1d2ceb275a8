from django.db import models
from django.urls import reverse
from django.utils import timezone

from annotation.models import Dataset, Item, Project, Study, System


class Job(models.Model):
    """The truth about one piece of background work. The broker carries only its id."""

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="jobs")
    system = models.OneToOneField(System, models.SET_NULL, null=True, related_name="job")  # that it writes
    kind = models.CharField(max_length=20)  # a key of settings.JOB_KINDS
    title = models.TextField()
    spec = models.JSONField()
    items = models.JSONField(default=list)  # their ids, fixed at the start
    state = models.CharField(max_length=20, choices=State, default=State.QUEUED, db_index=True)
    attempt = models.PositiveIntegerField(default=0)  # only the latest attempt may write
    crashes = models.PositiveIntegerField(default=0)
    heartbeat = models.DateTimeField(default=timezone.now)  # while queued: when it was last sent
    done = models.PositiveIntegerField(default=0)
    total = models.PositiveIntegerField(default=0)
    error = models.TextField(blank=True)
    result = models.JSONField(default=dict)
    created = models.DateTimeField(default=timezone.now)
    finished = models.DateTimeField(null=True)

    def get_absolute_url(self) -> str:
        return reverse("job", args=[self.pk])

    @property
    def unit(self) -> str:
        """What `done` and `total` count."""
        return {"score": "system", "detector": "step"}.get(self.kind, "item")

    @property
    def seconds(self) -> int:
        return round(((self.finished or timezone.now()) - self.created).total_seconds())

    @property
    def active(self) -> bool:
        return self.state in (self.State.QUEUED, self.State.RUNNING)


class Detector(models.Model):
    """A trained cause detector."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="detectors")
    study = models.ForeignKey(Study, models.SET_NULL, null=True, related_name="detectors")  # None for a file
    classifier = models.JSONField()  # the fields of causes.classifier.Classifier
    quality = models.JSONField()  # on held-out posts
    created = models.DateTimeField(default=timezone.now)


class Prediction(models.Model):
    """A post's model-labelled causes. Tagging again replaces them."""

    item = models.OneToOneField(Item, models.CASCADE, related_name="prediction")
    detector = models.ForeignKey(Detector, models.CASCADE, related_name="predictions")
    spans = models.JSONField()
