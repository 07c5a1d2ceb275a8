"""Correcting a post's sentences. Marks are offsets into the text, so no correction can lose one."""

import unicodedata
from collections.abc import Sequence

import orjson
from django.db import transaction
from django.db.models import F

from annotation.bulk import as_json
from annotation.causes.marks import Span
from annotation.documents import Json
from annotation.errors import InputError
from annotation.models import Assignment, Rater, Unit
from annotation.raters import queries
from annotation.raters.tasks import find_task, one_task
from annotation.raters.visitor import RefusedError, Visitor
from annotation.studies.locking import lock_study

JOINER = "\u200d"


def split_at(text: str, sentences: Sequence[Span], offset: int) -> list[Span]:
    """A sentence starts at `offset`. Nothing changes if one does already."""
    if unicodedata.category(text[offset]).startswith("M") or JOINER in text[offset - 1 : offset + 1]:
        raise InputError("A sentence cannot start in the middle of a character.")
    result: list[Span] = []
    for start, end in sentences:
        if start < offset < end:
            result += [
                [start, start + len(text[start:offset].rstrip())],
                [end - len(text[offset:end].lstrip()), end],
            ]
        else:
            result.append([start, end])
    return result


def merge_at(sentences: Sequence[Span], offset: int) -> list[Span]:
    """The sentence that starts at `offset` joins the one before. Nothing changes if none starts there."""
    result: list[Span] = []
    for start, end in sentences:
        result.append([result.pop()[0] if start == offset and result else start, end])
    return result


def correct_sentences(visitor: Visitor, task_id: int, body: Json) -> Json:
    """For every reply to the post and every annotator, so that agreement has one segmentation."""
    visitor.require_open_study()
    with transaction.atomic():
        Rater.objects.filter(pk=visitor.rater).update(changes=F("changes") + 1)
        lock_study(visitor.study)
        task = find_task(visitor, queries.TASK_BY_ID, task_id)
        if task.locked:
            raise RefusedError("round_closed")
        text, sentences = task.screen.context, task.screen.detail.get("sentences")
        seen = body.pop("seen", [])  # the sentences that the annotator had on screen
        action, offset = next(iter(body.items()), ("", None))
        valid = (
            len(body) == 1
            and action in ("split", "merge")
            and type(offset) is int
            and 0 <= offset < len(text)
        )
        if not sentences or offset is None or not valid:
            raise InputError(
                'For a cause task, send {"split": offset} or {"merge": offset}, within the post.'
            )
        if not isinstance(seen, list) or any(span not in sentences for span in seen):
            raise RefusedError("resegmented", task=one_task(visitor, queries.TASK_BY_ID, task_id)["task"])
        corrected = split_at(text, sentences, offset) if action == "split" else merge_at(sentences, offset)
        own = Assignment.objects.get(pk=task.id)
        if own.probe:  # a check must behave like any task
            own.probe = as_json(orjson.loads(own.probe) | {"detail": {"sentences": corrected}})
            own.save(update_fields=["probe"])
        for unit in Unit.objects.filter(study=visitor.study, item__units__assignments=own):
            unit.detail["sentences"] = corrected
            unit.save(update_fields=["detail"])
    return one_task(visitor, queries.TASK_BY_ID, task_id)
