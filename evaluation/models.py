from django.db import models

from annotation.models import Dataset


class Measurement(models.Model):
    """What a model said about one reply. It is kept, so that no scoring job asks a model twice."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="measurements", db_index=False)
    key = models.CharField(max_length=32)  # a digest of the metric's signature and all that it read
    counts = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "key"], name="one_measurement_per_key")]
