"""What the LoRA generators learn from, besides the text."""

from django.db import models

from annotation.models import Item, Response
from annotation.names import MAX_NAME


class FigureTag(models.Model):
    """Whether one sentence of a response holds one figure of speech. Detecting again keeps a correction."""

    response = models.ForeignKey(Response, models.CASCADE, related_name="figure_tags", db_index=False)
    start = models.PositiveIntegerField()  # code points, end exclusive
    end = models.PositiveIntegerField()
    figure = models.CharField(max_length=20)
    detected = models.BooleanField()
    detector = models.CharField(max_length=1100)
    corrected = models.BooleanField(null=True)  # a researcher's answer, which then holds
    corrected_by = models.CharField(max_length=MAX_NAME, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["response", "start", "figure"], name="one_tag_per_figure")
        ]

    @property
    def present(self) -> bool:
        return self.detected if self.corrected is None else self.corrected

    def correct(self, present: bool, by: str) -> None:
        """Agreeing with the detector takes a correction back."""
        self.corrected = None if present == self.detected else present
        self.corrected_by = by * (self.corrected is not None)
        self.save(update_fields=["corrected", "corrected_by"])


class ImportedCauses(models.Model):
    """Causes that were marked elsewhere. Importing a pair again replaces them."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="imported_causes", db_index=False)
    reply_id = models.CharField(max_length=MAX_NAME, blank=True)  # empty for all of the post's replies
    spans = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "reply_id"], name="one_import_per_pair")]
