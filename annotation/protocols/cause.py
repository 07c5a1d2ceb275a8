"""Marking the sentences of a post that prompted a reply, after Lee et al. (2025)."""

from collections.abc import Iterator, Mapping
from typing import Any

from annotation.bulk import as_json
from annotation.causes.marks import by_sentence, parse_spans
from annotation.corpus.sentences import split_sentences
from annotation.errors import InputError
from annotation.names import REFERENCE
from annotation.protocols.base import Json, Protocol, Screen, Source, UnitPlan
from annotation.studies.spec import StudySpec

MAX_COMMENT = 2000


class Cause(Protocol):
    key = "cause"
    title = "Cause annotation"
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
        detail = {"sentences": split_sentences(context)}  # stored, so that all annotators share it
        for shown in [[reply] for reply in responses[REFERENCE]] or [[]]:
            yield UnitPlan(shown, detail=detail)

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
        for number, marks in enumerate(by_sentence(sentences, answer["spans"])):
            start, end = sentences[number]
            cause = int(bool(marks)) if judged else None
            yield number, cause, reply_id, start, end, screen.context[start:end], as_json(marks), *notes
