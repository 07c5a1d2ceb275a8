"""Background work. Heartbeats are the database's time, since workers' own clocks can disagree."""

import hashlib

from django.db import models
from django.db.models.functions import Now
from django.urls import reverse
from django.utils import timezone

from annotation.models import Dataset, Project, System
from annotation.models.projects import new_token


class Job(models.Model):
    """The truth about one piece of background work. The broker carries only its id."""

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    class Queue(models.TextChoices):
        CPU = "cpu"
        GPU = "gpu"

    project = models.ForeignKey(Project, models.CASCADE, related_name="jobs")
    dataset = models.ForeignKey(Dataset, models.CASCADE, null=True, related_name="jobs")
    system = models.OneToOneField(System, models.SET_NULL, null=True, related_name="job")  # that it writes
    parent = models.ForeignKey("self", models.SET_NULL, null=True, related_name="steps")  # which runs it
    kind = models.CharField(max_length=20)  # a key of settings.JOB_KINDS
    title = models.TextField()
    spec = models.JSONField()
    items = models.JSONField(default=list)  # their ids, fixed at the start
    queue = models.CharField(max_length=20, choices=Queue, default=Queue.CPU)

    state = models.CharField(max_length=20, choices=State, default=State.QUEUED, db_index=True)
    attempt = models.PositiveIntegerField(default=0)  # only the latest attempt may write
    crashes = models.PositiveIntegerField(default=0)  # in strikes, since it last saved anything
    heartbeat = models.DateTimeField(db_default=Now())  # while queued: when it was last sent
    batch = models.PositiveIntegerField(default=0)  # the size in use; 0 outside batched work
    halvings = models.PositiveIntegerField(default=0)  # one for each time that memory ran out

    stage = models.TextField(blank=True)  # the next four describe it
    unit = models.CharField(max_length=20, default="item")
    done = models.PositiveIntegerField(default=0)
    total = models.PositiveIntegerField(default=0)
    seconds_left = models.FloatField(null=True)
    losses = models.JSONField(default=list)  # [step, training loss, validation loss or None]

    error = models.TextField(blank=True)
    result = models.JSONField(default=dict)
    provenance = models.JSONField(default=dict)  # models with their revisions, device, libraries
    created = models.DateTimeField(default=timezone.now)
    started = models.DateTimeField(null=True)
    finished = models.DateTimeField(null=True)

    def get_absolute_url(self) -> str:
        return reverse("job", args=[self.pk])

    @property
    def seconds(self) -> float:
        return ((self.finished or timezone.now()) - (self.started or self.created)).total_seconds()

    @property
    def active(self) -> bool:
        return self.state in ACTIVE


ACTIVE = (Job.State.QUEUED, Job.State.RUNNING)


class LogLine(models.Model):
    job = models.ForeignKey(Job, models.CASCADE, related_name="log")
    text = models.TextField()
    routine = models.BooleanField(default=False)  # a command does not print it
    created = models.DateTimeField(default=timezone.now)


class Answer(models.Model):
    """What a model said about some text. It is kept, so that no job asks, or pays, twice."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="answers", db_index=False)
    key = models.CharField(max_length=32)  # a digest of the model, its settings and all that it read
    value = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "key"], name="one_answer_per_key")]


class Worker(models.Model):
    """A running worker, which renews its row every few seconds."""

    name = models.TextField(unique=True)
    device = models.CharField(max_length=20)
    queues = models.JSONField()
    heartbeat = models.DateTimeField(db_default=Now())


class Bundle(models.Model):
    """A folder of a job's files in the storage that all machines share. It never changes once stored."""

    class Role(models.TextChoices):
        INPUT = "input"
        CHECKPOINT = "checkpoint"
        OUTPUT = "output"

    job = models.ForeignKey(Job, models.CASCADE, null=True, related_name="bundles")  # None while uploading
    role = models.CharField(max_length=20, choices=Role)
    key = models.CharField(max_length=64, unique=True, default=new_token)
    files = models.JSONField(default=dict)  # name: SHA-256
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["job", "role"], name="one_bundle_per_role")]

    @property
    def digest(self) -> str:
        return hashlib.sha256(repr(sorted(self.files.items())).encode()).hexdigest()[:16]

    def stored_name(self, name: str) -> str:
        return f"{self.key}/{name}"
