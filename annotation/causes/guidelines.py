"""A cause study's guidelines change as the team learns. Every version is kept."""

from django.db import transaction

from annotation.errors import InputError
from annotation.models import Guideline, Study
from annotation.studies.locking import lock_study


def in_force(study: int) -> Guideline | None:
    return Guideline.objects.filter(study=study).order_by("version").last()


@transaction.atomic
def publish(study: Study, text: str, author: str) -> Guideline:
    """Annotators are shown it with their next task."""
    lock_study(study.pk)
    text, current = text.strip(), in_force(study.pk)
    if not text or (current and current.text == text):
        raise InputError("The guidelines are unchanged or empty, so there is no new version.")
    study.guideline_version = current.version + 1 if current else 1
    study.save(update_fields=["guideline_version"])
    return study.guidelines.create(version=study.guideline_version, text=text, author=author)
