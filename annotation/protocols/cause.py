"""Marking the sentences of a post that prompted a reply, after Lee et al. (2025)."""

from collections.abc import Iterator, Mapping
from random import Random
from typing import Any

from annotation.bulk import as_json
from annotation.causes.marks import by_sentence, labels, parse_spans
from annotation.corpus.sentences import split_sentences
from annotation.documents import Json
from annotation.errors import InputError, quoted
from annotation.names import REFERENCE
from annotation.protocols.base import Protocol, Screen, Source, UnitPlan
from annotation.studies.crowd_spec import KnownItem
from annotation.studies.spec import StudySpec

MAX_COMMENT = 2000


class Cause(Protocol):
    key = "cause"
    title = "Cause annotation"
    plain_title = "Marked sentences"
    summary = "Annotators read a post beside one reply, and mark the sentences that prompted that reply."
    instruction = "What prompted this reply?"
    guidelines = (
        "Read the post and the reply. Then mark the sentences of the post that the reply is reacting to: the "
        "ones without which it would not have been written this way.\n\n"
        "Mark at least one, and no more than the reply really draws on. The same post can come back with "
        "another reply, and its causes may differ. Prefer whole sentences; drag across words when only part "
        "of a long sentence matters.\n\n"
        "If nothing in the post prompted the reply, choose “No cause found”. If the item is broken or does "
        "not belong here, flag it and say why."
    )
    columns = (
        "sentence",
        "cause",
        "reply_id",
        "start",
        "end",
        "text",
        "spans",
        "no_cause",
        "flagged",
        "comment",
    )
    keeps_items_together = True

    def check(self, spec: StudySpec) -> None:
        for setting in ("systems", "baseline", "primary", "criteria"):
            if getattr(spec, setting):
                raise InputError(f"{setting}: a cause study has none. It shows each post with its replies.")

    def units(self, spec: StudySpec, context: str, responses: Mapping[str, list[int]]) -> Iterator[UnitPlan]:
        detail = self.detail(context)
        for shown in [[reply] for reply in responses[REFERENCE]] or [[]]:
            yield UnitPlan(shown, detail=detail)

    def detail(self, context: str) -> Json:
        return {"sentences": split_sentences(context)}  # stored, so that all annotators share it

    def show(self, screen: Screen, kind: str) -> Json:
        sentences = [{"start": start, "end": end} for start, end in screen.detail["sentences"]]
        return screen.detail | {"text": screen.context, "sentences": sentences}

    def parse(self, spec: StudySpec, screen: Screen, body: Json) -> Json:
        spans = parse_spans(screen.context, body.get("spans", []), body.get("quotes"))
        no_cause, flagged, comment = (
            body.get("no_cause", False),
            body.get("flagged", False),
            body.get("comment", ""),
        )
        if type(no_cause) is not bool or type(flagged) is not bool:
            raise InputError("no_cause and flagged must be true or false.")
        if not isinstance(comment, str) or len(comment) > MAX_COMMENT or "\0" in comment:
            raise InputError(f"comment must be text of at most {MAX_COMMENT:,} characters.")
        if no_cause and spans:
            raise InputError("An answer cannot both mark a cause and say no_cause.")
        if not (spans or no_cause or flagged):
            raise InputError("spans is empty: mark at least one sentence, or say no_cause.")
        if flagged and not comment.strip():
            raise InputError("A flag needs a comment that says what is wrong.")
        notes = {"no_cause": no_cause, "flagged": flagged, "comment": comment.strip()}
        return {"spans": spans} | {name: value for name, value in notes.items() if value}

    def as_body(self, screen: Screen, answer: Json) -> Json:
        return answer

    def rows(
        self, spec: StudySpec, screen: Screen, answer: Json, sources: Mapping[int, Source]
    ) -> Iterator[tuple[Any, ...]]:
        sentences, reply_id = screen.detail["sentences"], "".join(sources[pk].reply_id for pk in screen.shown)
        notes = int("no_cause" in answer), int("flagged" in answer), answer.get("comment", "")
        judged = answer["spans"] or "no_cause" in answer  # a flag alone leaves a gap, not a row of zeros
        gaps = set(answer.get("gaps", ()))  # sentences that an imported table has no label for
        for number, marks in enumerate(by_sentence(sentences, answer["spans"])):
            start, end = sentences[number]
            cause = int(bool(marks)) if judged and number not in gaps else None
            yield number, cause, reply_id, start, end, screen.context[start:end], as_json(marks), *notes

    def expect(self, spec: StudySpec, item: KnownItem) -> Json:
        causes = [words.strip() for words in item.causes if words.strip()]
        if len(item.responses) != 1 or not causes or item.best or item.criterion:
            raise InputError("it needs one response, and causes: quotations from its context")
        if unclear := [words for words in causes if item.context.count(words) != 1]:
            raise InputError(f"{quoted(unclear[0])} must occur exactly once in its context")
        return {"spans": [[start := item.context.index(words), start + len(words)] for words in causes]}

    def right_answer(self, spec: StudySpec, screen: Screen, expected: Json) -> str:
        return "The reply reacts to " + " and ".join(f"“{screen.context[a:b]}”" for a, b in expected["spans"])

    def instruct(self, spec: StudySpec, screen: Screen, carrier: int, random: Random) -> tuple[str, Json]:
        which, index = random.choice([("first", 0), ("last", -1)])
        return f"mark only the {which} sentence of the post.", {"spans": [screen.detail["sentences"][index]]}

    def passes(self, screen: Screen, answer: Json, expected: Json) -> bool:
        """More of the marked sentences are right than wrong."""
        marked, right = (_sentences(screen, one) for one in (answer, expected))
        return len(marked & right) > len(marked - right)

    def agreement(self, screen: Screen, first: Json, second: Json) -> float:
        """The F1 of the two sets of sentences."""
        a, b = _sentences(screen, first), _sentences(screen, second)
        return 2 * len(a & b) / (len(a) + len(b)) if a or b else 1


def _sentences(screen: Screen, answer: Json) -> set[int]:
    return {n for n, marked in enumerate(labels(screen.detail["sentences"], answer["spans"])) if marked}
