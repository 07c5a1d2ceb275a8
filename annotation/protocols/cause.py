"""Marking the sentences of a post that prompted a reply, after Lee et al. (2025)."""

from collections.abc import Iterator, Mapping
from typing import Any

from annotation.bulk import as_json
from annotation.corpus.sentences import split_sentences
from annotation.errors import InputError, quoted
from annotation.names import REFERENCE
from annotation.protocols.base import Json, Protocol, Screen, Source, UnitPlan, is_integer
from annotation.studies.spec import StudySpec

MAX_SPANS = 5000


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
        "of a long sentence matters."
    )
    columns = ("sentence", "cause", "reply_id", "start", "end", "text", "spans")
    keeps_items_together = True

    def check(self, spec: StudySpec) -> None:
        for setting in ("systems", "baseline", "primary", "criteria"):
            if getattr(spec, setting):
                raise InputError(
                    f"{setting}: a cause study has none. It shows each post with its references."
                )

    def needed_systems(self, spec: StudySpec) -> list[str]:
        return [REFERENCE]

    def units(self, spec: StudySpec, context: str, responses: Mapping[str, list[int]]) -> Iterator[UnitPlan]:
        detail = {"sentences": split_sentences(context)}  # frozen here, so that all raters share it
        for reply in responses[REFERENCE]:
            yield UnitPlan([reply], detail=detail)

    def show(self, screen: Screen, kind: str) -> Json:
        sentences = [{"start": start, "end": end} for start, end in screen.detail["sentences"]]
        return {"text": screen.context, "sentences": sentences}

    def parse(self, spec: StudySpec, screen: Screen, body: Json) -> Json:
        spans, text = body.get("spans"), screen.context
        if not isinstance(spans, list) or not 1 <= len(spans) <= MAX_SPANS:
            raise InputError(f"spans must be a list of 1 to {MAX_SPANS} marks: mark at least one sentence.")
        for index, span in enumerate(spans):
            paired = isinstance(span, list) and len(span) == 2
            if not (
                paired and is_integer(span[0], 0, len(text)) and is_integer(span[1], span[0] + 1, len(text))
            ):
                raise InputError(f"spans[{index}] must be [start, end] with 0 <= start < end <= {len(text)}.")
            if text[span[0] : span[1]].isspace():
                raise InputError(f"spans[{index}] marks only white space.")
        if "quotes" in body:
            _check_quotes(body["quotes"], [text[start:end] for start, end in spans])
        return {"spans": [list(span) for span in sorted(set(map(tuple, spans)))]}

    def as_body(self, screen: Screen, answer: Json) -> Json:
        return answer

    def rows(
        self, spec: StudySpec, screen: Screen, answer: Json, sources: Mapping[int, Source]
    ) -> Iterator[tuple[Any, ...]]:
        text, reply_id = screen.context, sources[screen.shown[0]].reply_id
        for number, (start, end) in enumerate(screen.detail["sentences"]):
            marks = [span for span in answer["spans"] if span[0] < end and start < span[1]]
            yield number, int(bool(marks)), reply_id, start, end, text[start:end], as_json(marks)


def _check_quotes(quotes: Any, marked: list[str]) -> None:
    """The page sends the words that it highlighted, so a miscounted offset is refused, not stored."""
    if not isinstance(quotes, list) or len(quotes) != len(marked):
        raise InputError("quotes must be a list with the text of each span.")
    for index, (quote, words) in enumerate(zip(quotes, marked, strict=True)):
        if quote != words:
            raise InputError(f"spans[{index}] covers {quoted(words)}, not its quote. Count code points.")
