"""What a rater's steps leave behind, and what they are paid."""

from django.db import models
from django.utils import timezone

from annotation.models.studies import Rater, Study
from annotation.names import MAX_NAME

# Of a submission on Prolific.
APPROVED, AWAITING, SCREENED_OUT, REJECTED = "APPROVED", "AWAITING REVIEW", "SCREENED OUT", "REJECTED"
LAPSED = ("RETURNED", "TIMED OUT")  # it pays these nothing


class ConsentForm(models.Model):
    """Every version is kept. A rater's row says which one they agreed to, and when."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="consent_forms")
    version = models.PositiveIntegerField()
    text = models.TextField()
    warning = models.TextField(blank=True)
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "version"], name="one_consent_per_version")]


class Exercise(models.Model):
    """An answer to a practice or quiz item."""

    rater = models.ForeignKey(Rater, models.CASCADE, related_name="exercises", db_index=False)
    step = models.CharField(max_length=20)
    number = models.PositiveIntegerField()  # from 0; the quiz's second try goes on counting
    answer = models.JSONField()
    passed = models.BooleanField()
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["rater", "step", "number"], name="one_answer_per_exercise")
        ]


class Submission(models.Model):
    """What Prolific last said about a participant. Demographics are not kept."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="submissions", db_index=False)
    participant = models.CharField(max_length=MAX_NAME)
    key = models.CharField(max_length=MAX_NAME)  # Prolific's submission id
    status = models.CharField(max_length=MAX_NAME)
    code = models.CharField(max_length=MAX_NAME, blank=True)
    seconds = models.FloatField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "participant"], name="one_submission_each")]


class BonusBatch(models.Model):
    class State(models.TextChoices):
        SET_UP = "set_up", "set up, not paid"
        SENT = "sent", "sent, outcome unknown"  # stored before the call, so that it is never made twice
        PAID = "paid", "paid"

    study = models.ForeignKey(Study, models.CASCADE, related_name="bonus_batches")
    key = models.CharField(max_length=MAX_NAME, blank=True)  # Prolific's; empty if paid by hand
    total = models.PositiveIntegerField()  # in cents, with fees
    state = models.CharField(max_length=20, choices=State)
    created = models.DateTimeField(default=timezone.now)


class Bonus(models.Model):
    batch = models.ForeignKey(BonusBatch, models.CASCADE, related_name="lines")
    rater = models.ForeignKey(Rater, models.CASCADE, related_name="bonuses")
    cents = models.PositiveIntegerField()
