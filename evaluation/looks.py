"""Takes the planned looks of running studies, and closes those that have stopped."""

from django.db import transaction

from annotation.models import Study
from annotation.studies import stopping
from annotation.studies.locking import lock_team
from annotation.studies.progress import progress_of


def take_looks() -> None:
    running = [Study.State.OPEN, Study.State.PAUSED]
    for study, progress in progress_of(
        Study.objects.filter(state__in=running, settings__stopping="looks")
    ).items():
        if not study.stopped_at:
            _look(study, progress.answers)
        if study.stopped_at:
            stopping.close_when_idle(study)


def _look(study: Study, answers: int) -> None:
    """Of several that have fallen due, the latest is taken. The fifth is the study's own analysis."""
    from evaluation.analysis.families import primary_member
    from evaluation.analysis.refreshing import study_judgments
    from evaluation.stats.sequential import LOOKS, THRESHOLDS, crosses, look_due

    number = look_due(answers, study.seats)
    if not 0 < number < LOOKS or study.looks.filter(number__gte=number).exists():
        return
    if not (judgments := study_judgments(study)) or not (member := primary_member(judgments)):
        return
    test = member.test()
    with transaction.atomic():
        lock_team(study)
        study.refresh_from_db()
        taken = study.stopped_at or study.looks.filter(number__gte=number).exists()  # by another worker
        if taken or study.state == Study.State.CLOSED:
            return
        found = {"estimate": test.estimate, "p": test.p, "threshold": THRESHOLDS[number - 1]}
        study.looks.create(number=number, answers=answers, **found)
        if crosses(test, number):
            stopping.stop(study, number)
