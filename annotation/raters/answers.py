"""Saving a rater's answers and drafts."""

from datetime import timedelta
from typing import Any

from django.db import connection, transaction
from django.utils import timezone

from annotation.bulk import as_json
from annotation.errors import InputError
from annotation.protocols.base import Json, is_integer
from annotation.raters import queries
from annotation.raters.seats import retake_seat
from annotation.raters.tasks import find_task
from annotation.raters.visitor import RefusedError, Visitor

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
    lease = now + timedelta(minutes=crowd.lease_minutes) if crowd else None

    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(queries.TOUCH_RATER, [adapt(now), adapt(lease), visitor.rater])
        if not cursor.rowcount:
            raise RefusedError("excluded")
        task = find_task(visitor, queries.TASK_BY_ID, task_id)
        answer = visitor.protocol.parse(visitor.spec, task.screen, body)
        if answer == task.answer:
            transaction.set_rollback(True)
            return task.revision
        visitor.require_open_study()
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
            retake_seat(visitor.study, task.id)
    return revision


def save_draft(visitor: Visitor, task_id: int, body: Json) -> None:
    """Keep a half-filled answer, so that the rater can go on from another device."""
    visitor.require_open_study()
    draft = body.get("draft")
    if not isinstance(draft, dict) or _depth(draft) > 5 or len(text := as_json(draft)) > MAX_DRAFT:
        raise InputError(f"draft must be an object of at most 5 levels and {MAX_DRAFT:,} characters.")
    task = find_task(visitor, queries.TASK_BY_ID, task_id)
    with connection.cursor() as cursor:
        cursor.execute(queries.SET_DRAFT, [text, visitor.rater, task.id, _revision(body)])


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
