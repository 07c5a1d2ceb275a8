"""What in a response's text gives its system away, and the text without it."""

import re
from collections.abc import Callable

from annotation.corpus.sentences import split_sentences
from generation.causality.commonsense import THINKING
from generation.figurative.tags import without_tags

_ROLE = r"(?:sys(?:tem)?|assistant|listener|response|reply|answer|output|bot|ai|user|speaker|human)"
MARKERS = re.compile(r"<\|[\w ]{1,30}\|>|\[/?(?:INST|SYS|CLS|SEP|PAD|UNK|EOS|BOS|MASK)\]|__\w{1,20}__")
LEAD_IN = re.compile(
    rf"\A(?:\s*+(?:[#*]*+ ?{_ROLE}\**+ ?:\**+|(?:sure|certainly|of course)?[,!. ]*+here(?:['’]s| is) "
    r"(?:an?|my|the) [^:\n]{0,60}(?:response|reply)[^:\n]{0,40}:))++",
    re.IGNORECASE,
)
NEXT_TURN = re.compile(rf"\n[ #*]*+{_ROLE}\**+ ?:.*", re.IGNORECASE | re.DOTALL)
ECHO = 20  # characters, from which a reply that begins with the whole message repeats its prompt

SPACED = re.compile(r"(?<=[\w)]) ++(?=[.,!?;](?:[ .!?]|$))")
CLITIC = re.compile(r"(?<=\w)(?: ?' ?(?=(?:s|m|d|t|re|ve|ll)\b)| (?=n't\b))")
STARTS = re.compile(r"(?:\A\W{0,3}|(?<=[.!?])\s++)[^\W\d_]|\bi\b(?!\.e\b)")
PLAIN = str.maketrans({"’": "'", "‘": "'", "“": '"', "”": '"', "…": "..."})
HABITS: dict[str, Callable[[str], object]] = {
    "writes in lower case": str.islower,
    "writes in capitals": str.isupper,
    "puts a space before punctuation": SPACED.search,
    "ends without punctuation": lambda text: text.rstrip()[-1:].isalnum(),
}


def without_leftovers(text: str, context: str) -> str:
    """Tags, special tokens, a role's label, a further turn, and the message itself at the start."""
    text = without_tags(MARKERS.sub("", THINKING.sub("", text))).strip()
    text = text.removeprefix(context.strip()) if len(context) >= ECHO else text
    return NEXT_TURN.sub("", LEAD_IN.sub("", text).strip()).strip()


def in_one_style(text: str) -> str:
    """Only sentences and “I” get capitals. A lower-case system's names have none, so all lose theirs."""
    text = SPACED.sub("", " ".join(text.translate(PLAIN).lower().split()))
    text = CLITIC.sub(lambda gap: gap[0].strip(), text)
    return STARTS.sub(lambda start: start[0].upper(), text) + "." * text[-1:].isalnum()


def cut_to(text: str, length: float) -> str:
    """As many whole sentences as fit, and at least one."""
    ends = [end for _, end in split_sentences(text)] or [len(text)]
    return text[: max([ends[0], *(end for end in ends if end <= length)])]
