"""What in a response's text gives its system away, and the text without it."""

import re
from collections.abc import Callable

from annotation.corpus.sentences import split_sentences
from generation.causality.commonsense import THINKING
from generation.figurative.tags import NAMES, without_tags

NOTHING = {"", "nan", "none", "null", "n/a", "<na>"}  # as programs write a missing text
_ROLE = (
    r"(?:sys(?:tem)?|assistant|listener|response|reply|answer|output|input|instruction|bot|ai|user|speaker)"
)
# <unk> stays: it is the model's own failure.
MARKERS = re.compile(
    r"\A.{0,5000}\[/INST\]|<\|[\w ]{1,30}\|>|</?(?:s|pad|eos|bos|sos|sep|extra_id_\d+)>"
    r"|\[(?:INST|CLS|SEP|PAD|EOS|BOS)\]|__(?:start|end|null)__",
    re.DOTALL,
)
TAGGED = re.compile(
    rf"(?:<|&lt;)/[a-z]|(?:<|&lt;) ?(?:{'|'.join(NAMES)})|(?:{'|'.join(NAMES)}) ?>", re.IGNORECASE
)
LEAD_IN = re.compile(
    rf"\A(?:\s*+(?:[#*]*+ ?{_ROLE}\**+ ?:\**+|(?:sure|certainly|of course)?[,!. ]*+here(?:['’]s| is) "
    r"(?:an?|my|the) [^:\n]{0,60}(?:response|reply)[^:\n]{0,40}:))++\s*+(?:[\"“]([^\"“”]*+)[\"”]\Z)?",
    re.IGNORECASE,
)
NEXT_TURN = re.compile(rf"\n[ #*]*+(?:{_ROLE}|human)\**+ ?:.*", re.IGNORECASE | re.DOTALL)
ECHO = 20  # characters, from which a reply that begins with the whole message repeats its prompt
PHRASE = 5  # words

SPACED = re.compile(r"(?<=[\w)]) ++(?=[.,!?;](?:[ .!?]|$))")
CLITIC = re.compile(r"(?<=\w)(?: ?' ?(?=(?:s|m|d|t|re|ve|ll)\b)| (?=n't\b))")
# A full stop that ends an abbreviation or an ellipsis starts no sentence.
STARTS = re.compile(
    r"(?:\A\W{0,3}|(?<=[.!?])(?<!\.\w\.)(?<!\.\.)\s++)(?!\w+://)[^\W\d_]|(?<![./])\bi\b(?!\.e\b|/)"
)
PLAIN = str.maketrans({"’": "'", "‘": "'", "“": '"', "”": '"', "…": "..."})
_NEGATED = ["do", "does", "did", "is", "are", "was", "were", "would", "could", "should", "have", "has", "had"]
CONTRACTIONS = {
    **{f"{verb} not": f"{verb}n't" for verb in _NEGATED},
    **{"can not": "can't", "cannot": "can't", "will not": "won't", "i am": "i'm", "i would": "i'd"},
    **{f"{who} are": f"{who}'re" for who in ("you", "we", "they")},
    **{f"{who} will": f"{who}'ll" for who in ("i", "you", "it")},
    **{f"{what} is": f"{what}'s" for what in ("it", "that")},
}
# Not at a clause's end, or as in "who you are is enough".
SPELT_OUT = re.compile(
    rf"\b(?:{'|'.join(CONTRACTIONS)})(?= (?!(?:is|and|but|or|too|now|only)\b)\w)", re.IGNORECASE
)
HABITS: dict[str, Callable[[str], object]] = {
    "writes in lower case": str.islower,
    "writes in capitals": str.isupper,
    "puts a space before punctuation": SPACED.search,
    "ends without punctuation": lambda text: text.rstrip()[-1:].isalnum(),
    "spells out contractions": SPELT_OUT.search,
}


def phrases(text: str) -> set[tuple[str, ...]]:
    """Each run of words that is too long to be shared by chance."""
    words = re.findall(r"\w+", text.casefold())
    return {tuple(words[start : start + PHRASE]) for start in range(len(words) - PHRASE + 1)}


def without_leftovers(text: str, context: str) -> str:
    """Tags, special tokens, a role's label, a further turn, and the message itself at the start."""
    text = MARKERS.sub("", THINKING.sub("", text))
    text = (without_tags(text) if TAGGED.search(text) else text).strip()
    text = text.removeprefix(context.strip()) if len(context) >= ECHO else text
    return NEXT_TURN.sub("", LEAD_IN.sub(lambda lead: lead[1] or "", text).strip()).strip()


def in_one_style(text: str) -> str:
    """Only sentences and “I” get capitals. A lower-case system's names have none, so all lose theirs."""
    words = (word if "://" in word else word.lower() for word in text.translate(PLAIN).split())
    text = CLITIC.sub(lambda gap: gap[0].strip(), SPACED.sub("", " ".join(words)))
    text = SPELT_OUT.sub(lambda long: CONTRACTIONS.get(long[0], long[0]), text)
    return STARTS.sub(lambda start: start[0].upper(), text) + "." * text[-1:].isalnum()


def cut_to(text: str, length: float) -> str:
    """As many whole sentences as fit, and at least one."""
    ends = [end for _, end in split_sentences(text)] or [len(text)]
    return text[: max([ends[0], *(end for end in ends if end <= length)])]
