"""Making changes to one study take turns."""

from django.db.models import F

from annotation.models import Rater, Study


def lock_study(pk: int) -> Study:
    """The study as it stands now, held until the transaction ends."""
    return Study.objects.select_for_update(no_key=True).get(pk=pk)


def lock_team(study: Study, outdate: bool = True) -> list[Rater]:
    """Waits for answers being saved, and holds off new ones. Call it first, in a transaction.

    `outdate` discards all that was worked out from their answers, which is slow to make again.
    """
    raters = list(study.raters.select_for_update(no_key=True).order_by("pk"))
    if outdate:
        study.raters.update(changes=F("changes") + 1)
    study.state = lock_study(study.pk).state
    return raters
