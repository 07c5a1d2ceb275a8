"""What a cause study adds: rounds, guideline versions, discussion and the gold set."""

from django.db import models
from django.utils import timezone

from annotation.models.corpus import Item
from annotation.models.studies import Study, Unit
from annotation.names import MAX_NAME


class Caught(models.Model):
    """A post or reply that a screening rule caught at launch."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="caught")
    item = models.ForeignKey(Item, models.PROTECT, related_name="+")
    reply_id = models.CharField(max_length=MAX_NAME, blank=True)  # empty for a whole post
    rule = models.CharField(max_length=20)
    why = models.TextField()
    kept = models.BooleanField()  # the lead overrode the rule


class Round(models.Model):
    class Kind(models.TextChoices):
        SHARED = "shared"  # everyone annotates every post
        SPLIT = "split"  # by quota, with a share annotated twice
        SEATS = "seats"  # the only round of a study without rounds; it closes with the study

    class State(models.TextChoices):
        WAITING = "waiting"
        OPEN = "open"
        CLOSED = "closed"

    study = models.ForeignKey(Study, models.CASCADE, related_name="rounds")
    number = models.PositiveIntegerField()
    kind = models.CharField(max_length=20, choices=Kind)
    state = models.CharField(max_length=20, choices=State, default=State.WAITING)
    min_alpha = models.FloatField(null=True)  # that it must reach before the next round opens
    waiver = models.TextField(blank=True)  # who went on without it, and why
    overlap = models.FloatField(default=0)  # the share of a split round's posts that two people annotate
    suggestions = models.BooleanField(default=False)

    class Meta:
        ordering = ["number"]
        constraints = [
            models.UniqueConstraint(fields=["study", "number"], name="one_round_per_number"),
            models.UniqueConstraint(
                fields=["study"], condition=models.Q(state="open"), name="one_open_round"
            ),
        ]


class Guideline(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="guidelines")
    version = models.PositiveIntegerField()
    text = models.TextField()
    author = models.CharField(max_length=MAX_NAME, blank=True)
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "version"], name="one_guideline_per_version")]


class Comment(models.Model):
    unit = models.ForeignKey(Unit, models.CASCADE, related_name="comments")
    author = models.CharField(max_length=MAX_NAME)
    by_lead = models.BooleanField()
    text = models.TextField()
    created = models.DateTimeField(default=timezone.now)


class Decision(models.Model):
    """A unit's gold causes. The highest revision holds; annotators' own marks never change."""

    class Outcome(models.TextChoices):
        CAUSES = "causes"
        NO_CAUSE = "no_cause"
        DROPPED = "dropped"  # not part of the gold set

    class Method(models.TextChoices):
        UNANIMOUS = "unanimous"
        SINGLE = "single", "The only annotator's marks"
        MAJORITY = "majority", "The majority's sentences"
        ADOPTED = "adopted", "One annotator's marks"
        LEAD = "lead", "The lead's own choice"

    unit = models.ForeignKey(Unit, models.PROTECT, related_name="decisions", db_index=False)
    revision = models.PositiveIntegerField()
    outcome = models.CharField(max_length=20, choices=Outcome)
    spans = models.JSONField()
    method = models.CharField(max_length=20, choices=Method)
    decided_by = models.CharField(max_length=MAX_NAME)
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["unit", "revision"], name="one_decision_per_revision")]
