"""How a stored context divides into the turns of a dialogue."""

from typing import TypedDict


class Turn(TypedDict):
    speaker: bool  # True for the person who seeks support, False for the listener
    text: str


def text_lines(context: str) -> list[str]:
    return [line for line in context.split("\n") if line.strip()]


def turns(context: str, kind: str) -> list[Turn]:
    """A post is one turn. The last turn is the one being answered, so it is the speaker's."""
    texts = text_lines(context) if kind == "dialogues" else [context]
    return [{"speaker": (len(texts) - index) % 2 == 1, "text": text} for index, text in enumerate(texts)]
