"""One tokeniser for all systems of a table."""

import re
from functools import lru_cache
from typing import Annotated, Literal
from unicodedata import normalize

from pydantic import Field

TokenizerName = Literal["normalized", "whitespace"]
Tokenizer = Annotated[
    TokenizerName,
    Field(
        title="Tokeniser",
        description="“normalized” folds case, splits off punctuation and expands contractions. “whitespace” "
        "matches published values, but favours systems that write spaced, lower-case text.",
    ),
]

ENDINGS = {"m": "am", "re": "are", "ve": "have", "ll": "will", "d": "would"}
NEGATED = {"ca": "can", "wo": "will", "sha": "shall"}
# Each pattern allows the spaces that systems put around an apostrophe: "do n't", "don ' t", "i ' m".
NEGATION = re.compile(r"\b(\w+?) ?n ?' ?t\b")
CONTRACTION = re.compile(r"(?<=\w) ?' ?(m|re|ve|ll|d)\b")
IS = re.compile(
    r"\b(it|that|he|she|there|here|what|who|where|how|let) ?' ?s\b"
)  # any other 's may be possessive
TOKEN = re.compile(r"\w+|[^\w\s]")


@lru_cache(maxsize=100_000)  # references recur for every system, and outputs for every metric
def tokenize(text: str, tokenizer: TokenizerName) -> tuple[str, ...]:
    if tokenizer == "whitespace":
        return tuple(text.split())
    text = normalize("NFC", text.casefold()).replace("’", "'").replace("cannot", "can not")
    if "'" in text:
        text = NEGATION.sub(lambda found: f"{NEGATED.get(found[1], found[1])} not", text)
        text = CONTRACTION.sub(lambda found: f" {ENDINGS[found[1]]}", text)
        text = IS.sub(lambda found: "let us" if found[1] == "let" else f"{found[1]} is", text)
    return tuple(TOKEN.findall(text))
