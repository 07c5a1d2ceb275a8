"""A rater's screen as text, and a model's reply as a rater's answer."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from annotation.corpus.turns import Turn
from annotation.names import TIE
from annotation.studies.spec import MOST_SUPPORTIVE, Criterion, StudySpec
from generation.causality.commonsense import THINKING
from generation.causality.prompts import one_line

REMINDER = "\n\nWrite only those lines, each with one answer after its colon."
_MARKUP = r"[ \t*_`\"'“”<\[(]*+"
# One answer, and not the list of the possible ones.
_ANSWER = r"(?:response\s*+)?(-?\d++|tie\b)(?![.,]\d|\s*+(?:,|or|to|-|–)\s*+(?:\d|tie))"


@dataclass(frozen=True)
class Line:
    """One question."""

    label: str
    criterion: str
    choices: dict[str, Any]  # what the model may write: its value in a rater's answer
    response: int | None = None  # that it scores


def lines_for(spec: StudySpec, responses: int) -> list[Line]:
    positions: dict[str, Any] = {str(n + 1): n for n in range(responses)}
    if spec.protocol == "ab":
        return [Line(f"{one.key}:", one.key, positions | {TIE: TIE}) for one in spec.criteria]
    scores = [
        Line(f"Response {n + 1} {one.key}:", one.key, {str(s): s for s in range(one.low, one.high + 1)}, n)
        for n in range(responses)
        for one in spec.criteria
    ]
    return scores + [Line("Most supportive response:", MOST_SUPPORTIVE, positions)] * spec.most_supportive


def _described(criterion: Criterion, scored: bool) -> str:
    named = f"{criterion.name} ({criterion.key}): {criterion.definition}"
    return "\n".join([named, *criterion.scale_in_words() * scored])


def instruction(spec: StudySpec) -> str:
    """The raters' own guidelines and definitions."""
    return "\n\n".join(
        [spec.guidelines, *(_described(one, spec.protocol == "rating") for one in spec.criteria)]
    )


def screen_text(turns: Sequence[Turn], responses: Sequence[str], lines: Sequence[Line]) -> str:
    said = (f"{'Speaker' if turn['speaker'] else 'Listener'}: {one_line(turn['text'])}" for turn in turns)
    shown = (f"Response {n}: {one_line(text)}" for n, text in enumerate(responses, 1))
    form = (f"{line.label} <{', '.join([*line.choices][:-1])} or {[*line.choices][-1]}>" for line in lines)
    ask = "Answer with exactly these lines, with your one choice in place of the brackets:"
    return "\n\n".join(["\n".join(said), "\n".join(shown), "\n".join([ask, *form])])


def read_reply(reply: str, lines: Sequence[Line]) -> dict[str, Any] | None:
    """In the shape of a rater's request. None unless every question has one possible answer."""
    reply, body = THINKING.sub("", reply), dict[str, Any]()
    for line in lines:
        label = r"[\W_]*?".join(map(re.escape, re.split(r"[\s_]+", line.label.removesuffix(":"))))
        pattern = rf"^[^\w\n]*+(?:\d+[.)][^\w\n]*+)?{label}{_MARKUP}[:：]{_MARKUP}{_ANSWER}"
        given = re.findall(pattern, reply, re.IGNORECASE | re.MULTILINE)
        if not given or (value := line.choices.get(given[-1].casefold())) is None:
            return None
        if line.response is not None:
            scores = body.setdefault("scores", [])
            scores += [{}] * (len(scores) == line.response)
            scores[line.response][line.criterion] = value
        elif line.criterion == MOST_SUPPORTIVE:
            body["best"] = value
        else:
            body.setdefault("choices", {})[line.criterion] = value
    return body
