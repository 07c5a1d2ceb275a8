"""Post-reply pairs with everyone's marks and their gold decision."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import orjson
from django.db.models import F, QuerySet

from annotation.bulk import json_text
from annotation.causes.marks import Span, labels, runs
from annotation.models import Decision, Judgment, Response, Unit
from annotation.models.corpus import reply_id

# In the order in which a lead should look at them.
Standing = Literal["disputed", "flagged", "unanswered", "single", "unanimous"]


@dataclass(frozen=True)
class Answer:
    rater: str
    spans: list[Span]
    no_cause: bool
    flagged: bool
    comment: str
    assisted: bool
    simulated: bool

    @property
    def abstains(self) -> bool:
        """Only flagged. Unlike "no cause", that says nothing about the sentences."""
        return not self.spans and not self.no_cause


@dataclass(frozen=True)
class Pair:
    unit: int
    round: int
    item: int
    item_key: str
    split: str
    text: str
    reply_id: str
    reply: str
    sentences: list[Span]
    answers: list[Answer]
    decision: Decision | None

    @cached_property
    def votes(self) -> list[Answer]:
        return [answer for answer in self.answers if not answer.abstains]

    @cached_property
    def independent(self) -> list[Answer]:
        """The answers that agreement is measured on."""
        return [answer for answer in self.votes if not answer.assisted]

    @cached_property
    def support(self) -> list[int]:
        """How many annotators marked each sentence."""
        marked = [labels(self.sentences, answer.spans) for answer in self.votes]
        return [sum(one[index] for one in marked) for index in range(len(self.sentences))]

    @property
    def majority(self) -> list[Span]:
        return [
            s for s, count in zip(self.sentences, self.support, strict=True) if 2 * count > len(self.votes)
        ]

    @property
    def disputed_sentences(self) -> int:
        return sum(0 < count < len(self.votes) for count in self.support)

    @cached_property
    def standing(self) -> Standing:
        if any(
            runs(self.text, answer.spans) != runs(self.text, self.votes[0].spans) for answer in self.votes
        ):
            return "disputed"
        if any(answer.flagged for answer in self.answers):
            return "flagged"
        return "unanswered" if not self.votes else "single" if len(self.votes) == 1 else "unanimous"

    @property
    def gold(self) -> list[Span] | None:
        """None unless the pair is in the gold set."""
        decision = self.decision
        return (
            None if decision is None or decision.outcome == Decision.Outcome.DROPPED else list(decision.spans)
        )


def load_pairs(units: QuerySet[Unit]) -> list[Pair]:
    answers = defaultdict(list)
    current = Judgment.objects.filter(
        assignment__unit__in=units, assignment__seat__isnull=False, revision=F("assignment__revision")
    )
    fields = (
        "assignment__unit",
        "assignment__rater__name",
        "assignment__rater__simulated",
        "assisted",
        json_text("answer"),
    )
    for unit, rater, simulated, assisted, stored in current.order_by("assignment__rater").values_list(
        *fields
    ):
        given = orjson.loads(stored)
        notes = given.get("no_cause", False), given.get("flagged", False), given.get("comment", "")
        answers[unit].append(Answer(rater, given["spans"], *notes, assisted, simulated))
    decisions = {d.unit_id: d for d in Decision.objects.filter(unit__in=units).order_by("revision")}
    responses = Response.objects.filter(item__in=units.values("item")).values_list(
        "pk", "key", "number", "text"
    )
    replies = {pk: (reply_id(key, number), text) for pk, key, number, text in responses}
    rows = units.order_by("number").values_list(
        "pk",
        "round__number",
        "item",
        "item__key",
        "item__split",
        "item__context",
        json_text("orders__0__0"),
        json_text("detail"),
    )
    return [
        Pair(
            pk, round, item, key, split, text,
            *(replies[int(reply)] if reply else ("", "")),
            orjson.loads(detail)["sentences"], answers[pk], decisions.get(pk),
        )
        for pk, round, item, key, split, text, reply, detail in rows
    ]  # fmt: skip
