"""Studies, their seats, and what raters answered."""

from django.conf import settings as site
from django.db import models
from django.urls import reverse
from django.utils import timezone

from annotation.errors import InputError, quoted
from annotation.models.corpus import Dataset, Item
from annotation.models.projects import Project, new_token
from annotation.names import MAX_NAME
from annotation.studies.spec import ImportedSpec, StudySpec

IMPORTING = "importing"  # the state of a study that is still being written
LAUNCHED = "A study cannot be changed once it is launched."


class FinishedStudies(models.Manager["Study"]):
    def get_queryset(self) -> models.QuerySet[Study]:
        return super().get_queryset().exclude(state=IMPORTING)


class Study(models.Model):
    class State(models.TextChoices):
        DRAFT = "draft"
        OPEN = "open"
        PAUSED = "paused"
        CLOSED = "closed"

    project = models.ForeignKey(Project, models.CASCADE, related_name="studies")
    dataset = models.ForeignKey(Dataset, models.PROTECT, related_name="studies")
    name = models.CharField(max_length=MAX_NAME)
    settings = models.JSONField()  # a complete StudySpec; after launch, only amended or erased from
    state = models.CharField(max_length=20, choices=State, default=State.DRAFT)
    seats = models.PositiveIntegerField(default=0)  # the number of answers planned
    guideline_version = models.PositiveIntegerField(default=1)  # the one in force
    crowd_token = models.CharField(max_length=64, unique=True, default=new_token)
    pay = models.JSONField(default=dict)  # pay.terms.Terms, which can change at any time
    stopped_at = models.PositiveIntegerField(null=True)  # the look that stopped it; it then admits nobody
    share_token = models.CharField(max_length=64, unique=True, null=True)  # noqa: DJ001  (of the report's link)
    datasheet = models.JSONField(default=dict)  # what only the researcher knows, for the report
    created = models.DateTimeField(default=timezone.now)
    launched = models.DateTimeField(null=True)
    closed = models.DateTimeField(null=True)
    imported = models.JSONField(null=True)  # of judgments made elsewhere: their files, and what those gave

    objects = FinishedStudies()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_study_per_name")]

    def get_absolute_url(self) -> str:
        return reverse("study", args=[self.pk])

    @property
    def spec(self) -> StudySpec:
        return (ImportedSpec if self.imported else StudySpec).model_validate(self.settings)

    def require_own(self, what: str) -> None:
        if self.imported:
            raise InputError(f"{quoted(self.name)} holds judgments made elsewhere, so it has no {what}.")

    def require_draft(self) -> None:
        self.require_own("design to edit")
        if self.state != self.State.DRAFT:
            raise InputError(LAUNCHED)

    @property
    def caveats(self) -> dict[str, list[str]]:
        """By system: what its results must be read with, such as that it was given gold causes."""
        own = self.dataset.systems.filter(name__in=self.settings["systems"]).order_by("pk")
        return {name: found for name, found in own.values_list("name", "provenance__caveats") if found}

    @property
    def has_responses(self) -> bool:
        """Imported judgments can lack the texts that they are about."""
        return self.dataset.systems.filter(name__in=self.settings["systems"]).exists()

    @property
    def has_simulated_raters(self) -> bool:
        return self.raters.filter(simulated=True).exists()


class Unit(models.Model):
    """One screen's content. It has one seat for each rater who is to judge it."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="units", db_index=False)
    item = models.ForeignKey(Item, models.PROTECT, related_name="units")
    round = models.ForeignKey("Round", models.CASCADE, null=True, related_name="units")  # in a cause study
    number = models.PositiveIntegerField()
    orders = models.JSONField()  # for each seat, the response ids as it displays them
    detail = models.JSONField(default=dict)  # the protocol's own, such as sentence offsets
    free_seats = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="one_unit_per_number")]
        indexes = [
            models.Index(
                fields=["study", "-free_seats", "number"],
                condition=models.Q(free_seats__gt=0),
                name="units_with_free_seats",
            )
        ]


class Rater(models.Model):
    class Step(models.TextChoices):
        CONSENT = "consent"
        GUIDELINES = "guidelines"
        PRACTICE = "practice"
        QUIZ = "quiz"
        SURVEY = "survey"
        LEFT = "left"  # can answer nothing more

    class Outcome(models.TextChoices):
        COMPLETED = "completed", "completed"
        FAILED_CHECK = "failed_check", "failed checks"
        SCREENED_OUT = "screened_out", "screened out"
        NO_CONSENT = "no_consent", "no consent"
        WITHDRAWN = "withdrawn", "withdrew"
        ERASED = "erased", "erased"

    study = models.ForeignKey(Study, models.CASCADE, related_name="raters")
    name = models.CharField(max_length=MAX_NAME)  # a pseudonym for a crowd rater
    platform_id = models.CharField(max_length=MAX_NAME, blank=True)  # set for crowd raters only
    token = models.CharField(max_length=64, unique=True, default=new_token)
    simulated = models.BooleanField(default=False)
    tasks = models.PositiveIntegerField(default=0)
    quota = models.FloatField(default=1)  # their share of a split round, relative to the others'
    left = models.BooleanField(default=False)  # takes no part in further rounds
    changes = models.PositiveIntegerField(default=0)  # rises with anything that can alter results
    last_seen = models.DateTimeField(null=True)
    lease_until = models.DateTimeField(null=True)  # after this a crowd rater's open seats can be taken
    exclusion = models.TextField(blank=True)  # the reason; empty while the rater counts
    exclusion_rule = models.TextField(blank=True, default="")  # the spec's that it falls under, if any
    # The member whose home page shows this work.
    user = models.ForeignKey(site.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="raters")

    step = models.CharField(max_length=20, choices=Step, blank=True)  # empty at the tasks
    outcome = models.CharField(max_length=20, choices=Outcome, blank=True)  # decided once
    arrived = models.DateTimeField(null=True)  # through the crowd link
    finished = models.DateTimeField(null=True)
    consent_version = models.PositiveIntegerField(null=True)
    consented = models.DateTimeField(null=True)
    survey = models.JSONField(default=dict)  # question: answer
    answers_deleted = models.BooleanField(default=False)  # at their own wish

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "name"], name="one_rater_per_name"),
            models.UniqueConstraint(
                fields=["study", "platform_id"],
                condition=~models.Q(platform_id=""),
                name="one_rater_per_platform_id",
            ),
        ]

    def get_absolute_url(self) -> str:
        return reverse("rater", args=[self.token])

    @property
    def survey_answers(self) -> list[tuple[str, str]]:
        """In the order asked, without the empty ones."""
        asked = (question.text for question in self.study.spec.steps.survey)
        return [(text, self.survey[text]) for text in asked if self.survey.get(text)]


class Assignment(models.Model):
    """A unit given to a rater. Its answer counts only while it holds a seat. A check has neither."""

    class Skip(models.TextChoices):
        DISTRESSING = "distressing"
        BROKEN = "broken"
        REPEAT = "repeat"  # another task on an item that the rater skipped

    unit = models.ForeignKey(Unit, models.CASCADE, null=True, related_name="assignments", db_index=False)
    rater = models.ForeignKey(Rater, models.CASCADE, related_name="assignments", db_index=False)
    number = models.PositiveIntegerField()  # its place in the rater's list, from 1
    seat = models.PositiveIntegerField(null=True)  # None once expired or excluded
    shown = models.JSONField()  # response ids in display order
    revision = models.PositiveIntegerField(default=0)  # of the current judgment; 0 while unanswered
    draft = models.TextField(blank=True)  # the page's half-filled answer, as JSON
    probe = models.TextField(blank=True, default="")  # a check's raters.checks.Probe, as JSON
    skip = models.CharField(max_length=20, choices=Skip, blank=True, db_default="")  # then it has no judgment
    comment = models.TextField(blank=True, db_default="")  # on a skip

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["unit", "rater"], name="one_assignment_per_rater"),
            models.UniqueConstraint(fields=["unit", "seat"], name="one_assignment_per_seat"),
            models.UniqueConstraint(fields=["rater", "number"], name="one_assignment_per_number"),
            models.CheckConstraint(
                condition=models.Q(seat=None) | models.Q(unit__isnull=False, skip=""),
                name="no_seat_for_checks",
            ),
        ]
        indexes = [
            models.Index(fields=["rater", "number"], condition=models.Q(revision=0), name="open_assignments")
        ]


class Judgment(models.Model):
    """A rater's whole answer. A change of mind adds a revision; nothing is overwritten."""

    assignment = models.ForeignKey(Assignment, models.PROTECT, related_name="judgments", db_index=False)
    revision = models.PositiveIntegerField()
    answer = models.JSONField()  # against response ids, not display positions
    seconds = models.FloatField(null=True)
    guidelines = models.PositiveIntegerField(default=1)  # the version that it was given under
    assisted = models.BooleanField(default=False)  # the rater had seen a detector's suggestions
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["assignment", "revision"], name="one_judgment_per_revision")
        ]
