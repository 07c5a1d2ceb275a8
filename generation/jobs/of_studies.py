"""What becomes of the jobs on a study when it is deleted."""

from typing import Any

from django.db.models.signals import pre_delete
from django.dispatch import receiver

from annotation.models import Study
from generation.jobs import states
from generation.models import Job


@receiver(pre_delete, sender=Study)
def _end_with_study(instance: Study, **kwargs: Any) -> None:
    """A model judge's answers go with it. A detector that was trained on it stays."""
    own = Job.objects.filter(project=instance.project_id, spec__study=instance.pk)
    own.filter(kind="judge").delete()
    for job in own:
        states.cancel(job)
