"""Removing a study that holds judgments."""

from django.db import transaction
from django.db.models import TextField, Value
from django.db.models.functions import Concat
from django.utils import timezone

from annotation.corpus import storing
from annotation.errors import InputError, listed
from annotation.models import Assignment, Dataset, Decision, Judgment, Study, Unit
from annotation.models.projects import new_token
from annotation.models.studies import IMPORTING
from annotation.pacing import in_turns


def require_deletable(study: Study) -> None:
    if study.state != Study.State.CLOSED:
        raise InputError("Close the study before you delete it.")
    others = study.project.studies.exclude(state=Study.State.CLOSED)
    if needing := [one.name for one in others if (crowd := one.spec.crowd) and study.name in crowd.keep_out]:
        raise InputError(f"Its raters are kept out of {listed(needing)}, so it is needed until that closes.")


def remove(study: Study) -> None:
    """Hidden first, and then removed in short transactions. A dataset that was never shown goes with it."""
    with transaction.atomic():
        hidden = {"state": IMPORTING, "name": new_token(), "share_token": None, "created": timezone.now()}
        Study.objects.filter(pk=study.pk).update(**hidden)
        study.raters.update(user=None)
        gone = Value(f"the study {study.name}, since deleted\n")
        study.events.filter(rater=None).update(
            detail=Concat(gone, "detail", output_field=TextField()), study=None
        )
    for part in in_turns(list(study.units.values_list("pk", flat=True)), 500):
        with transaction.atomic():
            Judgment.objects.filter(assignment__unit__in=part).delete()
            Decision.objects.filter(unit__in=part).delete()
            Unit.objects.filter(pk__in=part).delete()
    for part in in_turns(
        list(Assignment.objects.filter(rater__study=study).values_list("pk", flat=True)), 500
    ):
        with transaction.atomic():  # the checks, which have no unit
            Judgment.objects.filter(assignment__in=part).delete()
            Assignment.objects.filter(pk__in=part).delete()
    with transaction.atomic():
        study.events.exclude(rater=None).delete()  # they can say why a person was excluded
        study.delete()
    if unshown := Dataset.objects.filter(pk=study.dataset_id, ready=False).first():
        storing.remove(unshown)


def remove_abandoned_studies() -> None:
    """What a killed import or deletion left hidden."""
    for study in Study._base_manager.filter(
        state=IMPORTING, created__lt=timezone.now() - storing.ABANDONED_AFTER
    ):
        remove(study)
