"""Reading a rater's tasks, in the shape that their browser gets."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import orjson
from django.db import connection

from annotation.access import MAX_ID
from annotation.bulk import in_parts
from annotation.documents import Json
from annotation.models import Rater, Round
from annotation.protocols.base import Protocol, Screen
from annotation.raters import queries
from annotation.raters.checks import Probe
from annotation.raters.leaving import exit_for, finish
from annotation.raters.visitor import RefusedError, Visitor


class Task(NamedTuple):
    id: int
    number: int
    screen: Screen
    revision: int = 0
    seated: bool = True  # or needs no seat
    answer: Json | None = None
    draft: str = ""
    assisted: bool = False
    locked: bool = False  # its round has closed
    skipped: bool = False
    texts: Sequence[str] = ()  # of a check, whose `shown` indexes these instead of naming responses

    def for_browser(self, protocol: Protocol, kind: str, total: int, texts: Mapping[int, str]) -> Json:
        """Only what is listed here leaves the server: no system, response id or item id."""
        shown: Json = {"id": self.id, "number": self.number, "total": total, "revision": self.revision}
        if self.skipped:
            return shown | {"skipped": True}
        shown["responses"] = [{"text": (self.texts or texts)[response]} for response in self.screen.shown]
        shown |= protocol.show(self.screen, kind)
        if self.answer:
            shown["answer"] = protocol.as_body(self.screen, self.answer)
        if self.locked:
            shown["locked"] = True
        elif self.draft:
            shown["draft"] = orjson.loads(self.draft)
        return shown


def _fetch(query: str, parameters: Sequence[Any]) -> list[Task]:
    with connection.cursor() as cursor:
        cursor.execute(query, parameters)
        return [_task(row) for row in cursor.fetchall()]


def _task(row: Sequence[Any]) -> Task:
    pk, number, revision, seat, draft, context, shown, detail, answer, assisted, state, check, skip = row
    if check:
        probe = Probe.from_json(check)
        screen, seated, texts = probe.screen(orjson.loads(shown)), True, probe.texts
    else:
        screen, seated, texts = (
            Screen(context, orjson.loads(shown), orjson.loads(detail)),
            seat is not None,
            [],
        )
    own = answer and orjson.loads(answer), draft, bool(assisted), state == "closed", bool(skip), texts
    return Task(pk, number, screen, revision, seated, *own)


def find_task(visitor: Visitor, query: str, value: int) -> Task:
    visitor.require_tasks()
    found = _fetch(query, [visitor.rater, value]) if value <= MAX_ID else []
    if not found:
        raise RefusedError("not_found")
    return found[0]


def all_tasks(visitor: Visitor) -> list[Task]:
    return _fetch(queries.ALL_TASKS, [visitor.rater])


def response_texts(tasks: Sequence[Task]) -> dict[int, str]:
    ids = [response for task in tasks if not task.texts for response in task.screen.shown]
    texts: dict[int, str] = {}
    for part in in_parts(ids):
        with connection.cursor() as cursor:
            cursor.execute(queries.TEXTS.format(", ".join(["%s"] * len(part))), part)
            texts.update(cursor.fetchall())
    return texts


def _reply(visitor: Visitor, tasks: Sequence[Task]) -> Json:
    texts = response_texts(tasks)
    revised = {"guidelines": visitor.guidelines} if visitor.guidelines > 1 else {}
    shown = (
        task.for_browser(visitor.protocol, visitor.kind, visitor.tasks, texts) | revised for task in tasks
    )
    return dict(zip(("task", "next"), shown, strict=False))


def one_task(visitor: Visitor, query: str, value: int) -> Json:
    visitor.require_open_study()
    return _reply(visitor, [find_task(visitor, query, value)])


def open_task(visitor: Visitor) -> Json:
    """The first unanswered task and the one after it, or the end with its completion code."""
    if visitor.step == Rater.Step.LEFT:
        return _ending(visitor)
    visitor.require_tasks()
    tasks = _fetch(queries.OPEN_TASKS, [visitor.rater])
    if visitor.spec.rounds and visitor.state == "closed":
        tasks = []  # the discussion goes on
    if tasks or visitor.state == "draft":
        visitor.require_open_study()
        return _reply(visitor, tasks)
    if visitor.from_crowd or (visitor.spec.judges_raters and visitor.tasks):
        return _ending(visitor)
    if visitor.spec.rounds and Rater.objects.filter(pk=visitor.rater, left=True).exists():
        return {"task": None, "left": True}
    if visitor.spec.rounds:
        states = dict(Round.objects.filter(study=visitor.study).values_list("number", "state"))
        closed = [number for number, state in states.items() if state == Round.State.CLOSED]
        return {
            "task": None,
            "closed_rounds": closed,
            "more": visitor.state != "closed" and len(closed) < len(states),
        }
    return {"task": None}


def _ending(visitor: Visitor) -> Json:
    rater = finish(visitor.rater, visitor.spec)
    given = {"completion_code": exit_for(visitor.spec.crowd, rater).code, "step": rater.step}
    return {"task": None} | {name: value for name, value in given.items() if value}
