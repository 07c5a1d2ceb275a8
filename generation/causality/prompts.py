"""The text that the chat model reads, and the three labelled parts that it writes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from annotation.corpus.turns import Turn
from generation.causality.commonsense import THINKING

LABELS = ("sys's intent:", "sys reacts to:", "sys:")
PLAIN_INSTRUCTION = (
    "You are sys, a friend of the user. Reply to what the user said last, with empathy and in at most 30 "
    "words. Write one line that starts with “sys:”."
)
CAUSALITY_INSTRUCTION = (
    "You are sys, a friend of the user. After each conversation come two guesses about the user: “user wants "
    "to:” is what they hope for next, and “user reacts to:” is how they feel. First decide what you mean to "
    "achieve with your reply, and how you yourself feel. Then reply with empathy, in at most 30 words. Write "
    "exactly three lines:\nsys's intent: your aims\nsys reacts to: your feelings\nsys: your reply"
)
REMINDER = "\n\nAnswer with only these lines, each filled in:\n"

# Labels come with any case, emphasis, spacing or apostrophe. “System:” is one only at a line's start.
_SYS = r"sys(?:tem)?\s*\d*"
_NAMES = {
    "intent": rf"{_SYS}\s*['’`´]?\s*s?[\s_]*intent(?:ion)?s?",
    "reaction": rf"{_SYS}\s*['’`´]?\s*s?[\s_]*react(?:s|ions?)?(?:\s*to)?",
    "reply": rf"sys\s*\d*|{_SYS}\s*['’`´]?\s*s?\s*(?:response|reply)",
    "other": r"user\s*\d*(?:\s*(?:wants|reacts)(?:\s*to)?)?",
}
_MARKUP = r"[*_`\"“”]*"
LABEL = re.compile(
    rf"(?:(?P<line>^)[ \t>#\-•]*(?:\d+[.)][ \t]*)?|(?<=[\s.;!?])){_MARKUP}[ \t]*"
    rf"(?:{'|'.join(f'(?P<{part}>{name})' for part, name in _NAMES.items())}"
    rf"|(?(line)(?P<system>system)|(?!)))"
    rf"[ \t]*{_MARKUP}[ \t]*[:：][*_`]*",
    re.IGNORECASE | re.MULTILINE,
)


@dataclass(frozen=True)
class Parts:
    reply: str
    intent: str = ""
    reaction: str = ""


def one_line(text: str) -> str:
    return " ".join(text.split())


def listing(phrases: Sequence[str]) -> str:
    return "; ".join(phrases) or "unknown"


def transcript(turns: Sequence[Turn]) -> str:
    return "\n".join(f"{'user' if turn['speaker'] else 'sys'}: {one_line(turn['text'])}" for turn in turns)


def user_knowledge(wants: Sequence[str], reactions: Sequence[str]) -> str:
    return f"user wants to: {listing(wants)}\nuser reacts to: {listing(reactions)}"


def system_knowledge(intent: str, reaction: str) -> str:
    return f"{LABELS[0]} {intent}\n{LABELS[1]} {reaction}"


def parse(raw: str, with_reasoning: bool) -> Parts | None:
    """None unless the reply can be told apart from all else that the model wrote."""
    text = THINKING.sub("", raw).replace("```", "\n")
    marks, found = list(LABEL.finditer(text)), dict[str, str]()
    for mark, following in zip(marks, [*marks[1:], None], strict=False):
        part = "reply" if mark.lastgroup == "system" else mark.lastgroup or ""
        words = text[mark.end() : following.start() if following else None].strip().split("\n\n")[0]
        if (
            part == "other" and "reply" not in found
        ):  # it repeats the conversation, whose sys lines are not its own
            found = {"echo": ""}
        elif part != "reply" or "echo" not in found or "intent" in found:
            found.setdefault(part, _unwrapped(one_line(words)))
    if not marks and not with_reasoning:
        found["reply"] = _unwrapped(one_line(text))
    wanted = ["reply", "intent", "reaction"][: 3 if with_reasoning else 1]
    return Parts(*map(found.__getitem__, wanted)) if all(map(found.get, wanted)) else None


def _unwrapped(text: str) -> str:
    whole = re.fullmatch(r"\*\*([^*]*)\*\*|\"([^\"]*)\"|“([^“”]*)”|([^*]*)\*\*", text)
    return (whole[whole.lastindex or 0] if whole else text).strip()
