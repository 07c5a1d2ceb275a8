"""What training leaves behind."""

from django.db import models
from django.utils import timezone

from annotation.models import Item, Project, Study
from generation.models.jobs import Bundle, Job


class TrainedModel(models.Model):
    """Weights in storage. Its job holds the settings, the provenance and, as its result, the quality."""

    job = models.OneToOneField(Job, models.CASCADE, primary_key=True, related_name="model")
    task = models.CharField(max_length=40)  # what it is for, such as "emotion"
    bundle = models.OneToOneField(Bundle, models.CASCADE, related_name="+")

    @property
    def is_control(self) -> bool:
        return bool(self.job.spec.get("settings", {}).get("random_causes"))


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
