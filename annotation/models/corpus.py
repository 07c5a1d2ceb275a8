"""Items and what each system replied to them. Stored text is never edited."""

from django.db import models
from django.urls import reverse
from django.utils import timezone

from annotation.errors import InputError, quoted
from annotation.models.projects import Project
from annotation.names import MAX_NAME


class Dataset(models.Model):
    class Kind(models.TextChoices):
        DIALOGUES = "dialogues", "Dialogues: each line is a turn"
        POSTS = "posts", "Posts: line breaks are part of the text"

    project = models.ForeignKey(Project, models.CASCADE, related_name="datasets")
    name = models.CharField(max_length=MAX_NAME)
    kind = models.CharField(max_length=20, choices=Kind)
    detail_columns = models.JSONField(default=list)  # the user's own keys in its responses' details
    ready = models.BooleanField(default=False)  # hidden until its import has finished
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["project", "name"], condition=models.Q(ready=True), name="one_dataset_per_name"
            )
        ]

    def get_absolute_url(self) -> str:
        return reverse("dataset", args=[self.pk])

    @property
    def has_contexts(self) -> bool:
        """Outputs and judgments can come without the texts that they answer."""
        return self.items.filter(lines__gt=0).exists()

    def require_contexts(self, use: str) -> None:
        if not self.has_contexts:
            raise InputError(f"{quoted(self.name)} has no contexts {use}. Import them under its name.")

    def system_ids(self) -> dict[str, int]:
        """The finished systems by name, oldest first."""
        return dict(self.systems.filter(ready=True).order_by("pk").values_list("name", "pk"))


class Item(models.Model):
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="items")
    key = models.CharField(max_length=MAX_NAME)  # the user's own id, always text
    context = models.TextField()  # line ends are \n; offsets count its Unicode code points
    lines = models.PositiveIntegerField()  # those with text: the turns of a dialogue
    situation = models.TextField(blank=True)
    emotion = models.TextField(blank=True)
    split = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "key"], name="one_item_per_key")]
        # Pages ask which of these a dataset uses, and must not read all its texts to find out.
        indexes = [
            models.Index(fields=["dataset", "split"], condition=~models.Q(split=""), name="items_with_split"),
            models.Index(fields=["dataset"], condition=~models.Q(emotion=""), name="items_with_emotion"),
            models.Index(fields=["dataset"], condition=~models.Q(situation=""), name="items_with_situation"),
        ]


class Attribute(models.Model):
    """An item's value in one of the user's own columns."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="attributes", db_index=False)
    name = models.CharField(max_length=MAX_NAME)
    value = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "name"], name="one_value_per_attribute")]


class System(models.Model):
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="systems")
    name = models.CharField(max_length=MAX_NAME)
    ready = models.BooleanField(default=True)  # hidden while a job is still writing its responses
    provenance = models.JSONField(default=dict)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "name"], name="one_system_per_name")]


def reply_id(key: str, number: int) -> str:
    """The user's own id for a reference, else its place among the item's, from 0."""
    return key or str(number)


class Response(models.Model):
    item = models.ForeignKey(Item, models.CASCADE, related_name="responses", db_index=False)
    system = models.ForeignKey(System, models.CASCADE, related_name="responses")
    number = models.PositiveIntegerField(default=0)  # above 0 only for an item's further references
    key = models.CharField(max_length=MAX_NAME, blank=True)  # a reference's reply_id
    text = models.TextField(blank=True)
    details = models.JSONField(default=dict)  # such as a generator's raw output

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["item", "system", "number"], name="one_response_per_system")
        ]

    @property
    def reply_id(self) -> str:
        return reply_id(self.key, self.number)


class Sample(models.Model):
    """A saved selection. Its items stay the same when the dataset grows."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="samples")
    name = models.CharField(max_length=MAX_NAME)
    description = models.TextField()
    items = models.ManyToManyField(Item, related_name="samples")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "name"], name="one_sample_per_name")]


class Upload(models.Model):
    """A file that waits for its preview to be confirmed."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="uploads")
    name = models.CharField(max_length=255)
    file = models.FileField(upload_to="uploads")
    created = models.DateTimeField(default=timezone.now)
