"""Removes a person from a project. An empty, nameless row stays where each of their raters was."""

from django.db import connection, transaction
from django.db.models import Q, QuerySet

from annotation.causes.dealing import recount_seats
from annotation.causes.rounds import set_left
from annotation.models import Comment, Rater, Round, Study, Submission
from annotation.models.projects import new_token
from annotation.raters.leaving import delete_answers, leave
from annotation.studies.locking import lock_team


def same_person(rater: Rater) -> QuerySet[Rater]:
    """In all of the project's studies: by platform id or by account."""
    same = Q(pk=rater.pk)
    if rater.platform_id:
        same |= Q(platform_id=rater.platform_id)
    if rater.user_id:
        same |= Q(user=rater.user_id)
    return Rater.objects.filter(same, study__project=rater.study.project_id).order_by("pk")


@transaction.atomic
def erase(rater: Rater) -> int:
    """Returns the number of studies that the person was in."""
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA secure_delete = ON")  # or the file's free pages would keep the text
    if rater.platform_id:
        Submission.objects.filter(
            study__project=rater.study.project_id, participant=rater.platform_id
        ).delete()
    found = list(same_person(rater))
    for one in found:
        _erase_from_study(one)
    return len(found)


def _erase_from_study(rater: Rater) -> None:
    study = rater.study
    in_rounds = bool(study.spec.rounds)
    if in_rounds:
        lock_team(study)
    leave(rater := Rater.objects.select_for_update(no_key=True).get(pk=rater.pk), Rater.Outcome.WITHDRAWN)
    delete_answers(rater)
    rater.assignments.all().delete()
    rater.events.update(detail="")
    Comment.objects.filter(unit__study=study, author=rater.name, by_lead=False).delete()
    name, settings = f"erased-{rater.pk}", Study.objects.get(pk=study.pk).settings
    settings["raters"] = [name if one == rater.name else one for one in settings["raters"]]
    settings["quotas"] = {
        name if one == rater.name else one: share for one, share in settings["quotas"].items()
    }
    Study.objects.filter(pk=study.pk).update(settings=settings)
    times = dict.fromkeys(["user", "arrived", "finished", "last_seen", "consented", "consent_version"])
    Rater.objects.filter(pk=rater.pk).update(
        name=name,
        platform_id="",
        token=new_token(),
        exclusion="",
        exclusion_rule="",
        outcome=Rater.Outcome.ERASED,
        tasks=0,
        left=True,
        **times,
    )
    if in_rounds:
        study.units.update(free_seats=0)  # rounds deal their work; they have no seats to take
        if study.rounds.filter(state=Round.State.OPEN).exists():
            set_left(study, name, True)
        recount_seats(study, lock_team(study))
