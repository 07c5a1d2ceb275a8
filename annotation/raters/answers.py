"""Saving a rater's answers and drafts."""

from dataclasses import replace
from typing import Any

from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotation.access import MAX_ID
from annotation.bulk import as_json
from annotation.documents import Json
from annotation.errors import InputError, listed
from annotation.models import Assignment, Rater
from annotation.protocols.base import is_integer
from annotation.protocols.cause import MAX_COMMENT
from annotation.raters import queries
from annotation.raters.checks import Probe
from annotation.raters.seats import release, retake_seats
from annotation.raters.tasks import Task, find_task
from annotation.raters.visitor import RefusedError, Visitor
from annotation.studies.locking import lock_study

MAX_SECONDS = 10**7
MAX_REVISION = 10_000
MAX_DRAFT = 100_000


def save_answer(visitor: Visitor, task_id: int, body: Json) -> int:
    """Store the answer durably and return its revision. The same answer again changes nothing."""
    seconds, based_on = body.get("seconds"), _revision(body)
    if seconds is not None and not (type(seconds) in (int, float) and 0 <= seconds <= MAX_SECONDS):
        raise InputError("seconds must be a number, not below 0.")
    guidelines = body.get("guidelines", visitor.guidelines)  # an answer queued offline had an earlier version
    if not is_integer(guidelines, 1, visitor.guidelines):
        raise InputError(f"guidelines must be a version from 1 to {visitor.guidelines}.")
    now, adapt = timezone.now(), connection.ops.adapt_datetimefield_value
    crowd = visitor.spec.crowd if visitor.from_crowd else None
    lease = crowd.lease_end() if crowd else None
    visitor.require_tasks()
    touch, times = queries.TOUCH_RATER, [adapt(now), adapt(lease)]
    if visitor.state == "paused" and body.get("in_hand") is True:
        # No task is handed out in a pause. Held on the device, this answer would be lost if the study closed.
        visitor, touch, times = replace(visitor, state="open"), queries.TOUCH_RATER_IN_PAUSE, [adapt(now)]

    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(touch, [*times, visitor.rater])
        if not cursor.rowcount:
            raise RefusedError("excluded")
        task = find_task(visitor, queries.TASK_BY_ID, task_id)
        if "skip" in body:
            return _skip(visitor, task, body)
        if task.skipped:
            raise RefusedError("skipped")
        answer = visitor.protocol.parse(visitor.spec, task.screen, body)
        if answer == task.answer:
            transaction.set_rollback(True)
            return task.revision
        visitor.require_open_study()
        if visitor.outcome == Rater.Outcome.FAILED_CHECK:  # their answers are the evidence
            raise RefusedError("step", step=Rater.Step.LEFT)
        if task.locked:
            raise RefusedError("round_closed")
        if based_on != task.revision:
            raise RefusedError("conflict", revision=task.revision)
        revision = task.revision + 1
        # A page knows best what it showed: it may have fetched the task before suggestions were switched.
        assisted = task.assisted or body.get("assisted", "suggested" in task.screen.detail) is not False
        judgment = [task.id, revision, as_json(answer), seconds, adapt(now), guidelines, assisted]
        cursor.execute(queries.ADD_JUDGMENT, judgment)
        cursor.execute(queries.SET_REVISION, [revision, task.id])
        if not task.seated:
            retake_seats(visitor.study, [task.id])
    return revision


def _skip(visitor: Visitor, task: Task, body: Json) -> int:
    """The task counts as done, and its seat goes to someone else."""
    reasons, comment = [Assignment.Skip.DISTRESSING, Assignment.Skip.BROKEN], body.get("comment", "")
    if not visitor.spec.allows_skipping:
        raise InputError("In this study no task can be skipped.")
    if (
        body["skip"] not in reasons
        or not isinstance(comment, str)
        or len(comment) > MAX_COMMENT
        or "\0" in comment
    ):
        raise InputError(
            f"skip must be one of {listed(reasons)}, with at most {MAX_COMMENT:,} characters of comment."
        )
    if task.skipped:
        return task.revision
    visitor.require_open_study()
    if task.revision:
        raise InputError("This task has an answer already, so it cannot be skipped.")
    lock_study(visitor.study)
    own, open_tasks = (
        Assignment.objects.get(pk=task.id),
        Assignment.objects.filter(rater=visitor.rater, revision=0),
    )
    again = _same_item(
        own, open_tasks, task.screen.context, whole=body["skip"] == Assignment.Skip.DISTRESSING
    )
    release(skipped := open_tasks.filter(pk__in=[task.id, *again]))
    skipped.update(revision=1, skip=Assignment.Skip.REPEAT, draft="")
    Assignment.objects.filter(pk=task.id).update(skip=body["skip"], comment=comment.strip())
    return 1


def _same_item(own: Assignment, others: QuerySet[Assignment], context: str, whole: bool) -> list[int]:
    """The tasks that repeat this one. With `whole`, all that show its message, whatever the responses."""
    probes = {pk: Probe.from_json(text) for pk, text in others.filter(unit=None).values_list("pk", "probe")}
    if not whole:
        return [pk for pk, probe in probes.items() if own.unit_id and probe.unit == own.unit_id]
    real = others.filter(unit__item__context=context).values_list("pk", flat=True)
    return [*real, *(pk for pk, probe in probes.items() if probe.context == context)]


def save_draft(visitor: Visitor, task_id: int, body: Json) -> None:
    """Keep a half-filled answer, so that the rater can go on from another device."""
    visitor.require_open_study()
    draft = body.get("draft")
    if not isinstance(draft, dict) or _depth(draft) > 5 or len(text := as_json(draft)) > MAX_DRAFT:
        raise InputError(f"draft must be an object of at most 5 levels and {MAX_DRAFT:,} characters.")
    visitor.require_tasks()
    with connection.cursor() as cursor:
        cursor.execute(queries.SET_DRAFT, [text, visitor.rater, min(task_id, MAX_ID), _revision(body)])
        if not cursor.rowcount:  # either the draft is late, or the task is not theirs
            find_task(visitor, queries.TASK_BY_ID, task_id)


def _revision(body: Json) -> int:
    revision = body.get("revision") or 0
    if not is_integer(revision, 0, MAX_REVISION):
        raise InputError(f"revision must be a whole number from 0 to {MAX_REVISION:,}.")
    return revision


def _depth(value: Any) -> int:
    depth, level = 0, [value]
    while level := [part for part in level if isinstance(part, dict | list)]:
        level = [inner for part in level for inner in (part.values() if isinstance(part, dict) else part)]
        depth += 1
    return depth
