"""Reading a rater's tasks, in the shape that their browser gets."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import orjson
from django.db import connection

from annotation.models import Rater, Round
from annotation.protocols.base import Json, Protocol, Screen
from annotation.raters import queries
from annotation.raters.visitor import RefusedError, Visitor

MAX_ID = 2**63 - 1


class Task(NamedTuple):
    id: int
    number: int
    screen: Screen
    revision: int = 0
    seated: bool = True
    answer: Json | None = None
    draft: str = ""
    assisted: bool = False
    locked: bool = False  # its round has closed

    def for_browser(self, protocol: Protocol, kind: str, total: int, texts: Mapping[int, str]) -> Json:
        """Only what is listed here leaves the server: no system, response id or item id."""
        shown = {
            "id": self.id,
            "number": self.number,
            "total": total,
            "revision": self.revision,
            "responses": [{"text": texts[response]} for response in self.screen.shown],
            **protocol.show(self.screen, kind),
        }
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
        rows = cursor.fetchall()
    return [
        Task(
            pk,
            number,
            Screen(context, orjson.loads(shown), orjson.loads(detail)),
            revision,
            seat is not None,
            answer and orjson.loads(answer),
            draft,
            bool(assisted),
            round_state == "closed",
        )
        for pk, number, revision, seat, draft, context, shown, detail, answer, assisted, round_state in rows
    ]


def find_task(visitor: Visitor, query: str, value: int) -> Task:
    found = _fetch(query, [visitor.rater, value]) if value <= MAX_ID else []
    if not found:
        raise RefusedError("not_found")
    return found[0]


def response_texts(tasks: Sequence[Task]) -> dict[int, str]:
    ids = [response for task in tasks for response in task.screen.shown]
    if not ids:  # posts kept without a reply
        return {}
    with connection.cursor() as cursor:
        cursor.execute(queries.TEXTS.format(", ".join(["%s"] * len(ids))), ids)
        return dict(cursor.fetchall())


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
    tasks = _fetch(queries.OPEN_TASKS, [visitor.rater])
    if visitor.spec.rounds and visitor.state == "closed":
        tasks = []  # the discussion goes on
    if tasks or visitor.state == "draft":
        visitor.require_open_study()
        return _reply(visitor, tasks)
    if visitor.from_crowd and visitor.spec.crowd:
        return {"task": None, "completion_code": visitor.spec.crowd.completion_code}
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
