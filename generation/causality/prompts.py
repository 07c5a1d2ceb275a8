"""The text that the chat model reads, and the three labelled parts that it writes."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import orjson

from annotation.corpus.turns import Turn
from annotation.names import name_key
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
PLACEHOLDER = "your reply"
REMINDERS = [  # one for each try
    "",
    "\n\nAnswer with only these lines, each filled in:\n",
    "\n\nWrite nothing else. Copy only these lines, and put your own words after each colon:\n",
]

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
    rf"[ \t]*{_MARKUP}[ \t]*(?:[:：][*_`]*|(?(line)$|(?!)))",
    re.IGNORECASE | re.MULTILINE,
)
# What models add after a reply: another paragraph, a line with its own heading, or a note in brackets.
AFTERTHOUGHT = re.compile(
    r"\n\s*\n|\n\s*[*_(\[]*\w+(?: \w+){0,2}[*_]*:"
    r"|[(\[][^()\[\]]*\b(?:intent|reaction|reasoning|note|explanation)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Parts:
    reply: str
    intent: str = ""
    reaction: str = ""
    trimmed: bool = field(default=False, compare=False)  # whether text after the reply was left out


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
    text = _as_lines(re.sub(r"```\w*", "\n", THINKING.sub("", raw)))
    marks, found, echoing = list(LABEL.finditer(text)), dict[str, str](), False
    for mark, following in zip(marks, [*marks[1:], None], strict=False):
        part = "reply" if mark.lastgroup == "system" else mark.lastgroup or ""
        if part == "other" and "reply" not in found:
            found, echoing = {}, True  # it repeats the conversation, whose sys lines are not its own
        elif part != "reply" or not echoing or "intent" in found:
            found.setdefault(part, text[mark.end() : following.start() if following else None].strip())
    if not marks and not with_reasoning:
        found["reply"] = text.strip()
    wanted = [found.get(part, "") for part in ("reply", "intent", "reaction")[: 3 if with_reasoning else 1]]
    kept = [_unwrapped(one_line(AFTERTHOUGHT.split(words, maxsplit=1)[0])) for words in wanted]
    if not all(kept) or name_key(kept[0]) == PLACEHOLDER:
        return None
    return replace(Parts(*kept[:3]), trimmed=bool(AFTERTHOUGHT.search(wanted[0])))  # type: ignore[arg-type]


def before_labels(text: str) -> str:
    return text[: found.start()] if (found := LABEL.search(text)) else text


def _as_lines(text: str) -> str:
    """Some models answer with a JSON object."""
    with suppress(orjson.JSONDecodeError):
        if isinstance(record := orjson.loads(text), dict):
            values = ("; ".join(map(str, one)) if isinstance(one, list) else one for one in record.values())
            return "\n".join(
                f"{name.rstrip(':')}: {value}" for name, value in zip(record, values, strict=True)
            )
    return text


def _unwrapped(text: str) -> str:
    whole = re.fullmatch(r"\*\*([^*]*)\*\*|\"([^\"]*)\"|“([^“”]*)”|([^*]*)\*\*", text)
    return (whole[whole.lastindex or 0] if whole else text).strip()
