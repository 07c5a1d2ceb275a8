"""Writes the tags that the adapters learn from, and removes them from what they write."""

import re
from collections.abc import Collection, Iterable

from annotation.causes.marks import wrapped
from generation.figurative import FIGURES

CAUSE = "cause"
NAMES = (CAUSE, *FIGURES)
_NAME = "|".join(NAMES)
TAG_LIKE = re.compile(rf"<(?=\s*+/?\s*+(?:{_NAME})\s*+/?\s*+>)", re.IGNORECASE)

# A model writes tags that are cut off, misspelt or made up. Any of them would give its system away.
# Repeats are bounded or possessive, so that a degenerate reply cannot make the search slow.
_OPEN, _CLOSE = r"(?:<|&lt;|‹|＜){1,4}+", r"(?:>|&gt;|›|＞)++"
_WORD = r"[a-z][\w\-]*+"
_ATTRIBUTE = r" ++[\w\-]++ *+= *+[\"']?"
_BROKEN = [
    rf"{_OPEN}[ /\\#]*+(?:{_WORD}(?:{_ATTRIBUTE}[^<>\n]*+)?[ /]*+)?{_CLOSE}",  # whole, or just </>
    r"(?<![<>_])(?<!>\.)(?:<++[a-z]*+\s*+)++\Z",  # the token limit cut it
    rf"<{{1,4}}+ *+/++(?!3) *+(?:{_WORD})?",  # a closing tag that does not end
    rf"{_OPEN} *+(?:{_NAME})s?\b(?:{_ATTRIBUTE})?",
    r"<{1,4}+(?:(?:idi|met|hyp|cau)\w*+|#?(?=[a-z]))",
    rf"(?:/ *+|\b)(?:{_NAME})s?[ /]*+{_CLOSE}|/{_WORD}>++",  # one that does not begin
    rf"[\[{{] *+/? *+(?:{_NAME}) *+[\]}}]|\( *+/ *+(?:{_NAME}) *+\)|(?<!\w)/(?:{_NAME})\b",
    r"(?<=[a-z.!?])>++(?![<_.:])",
]
LEFTOVER = re.compile("|".join(_BROKEN), re.IGNORECASE)
GAP = re.compile(r"(?<![ \t])[ \t]*+\0[\0 \t]*")


def with_tags(text: str, marks: Iterable[tuple[int, int, Collection[str]]]) -> str:
    """Each span in its tags, nested in one fixed order. A tag that the text itself holds starts with ‹."""
    ordered = ((start, end, [name for name in NAMES if name in own]) for start, end, own in marks)
    return wrapped(text, ordered, lambda part: TAG_LIKE.sub("‹", part))


def without_tags(text: str) -> str:
    """Emoticons such as <3 stay."""

    def closed(gap: re.Match[str]) -> str:
        before, after = (
            gap.string[max(gap.start() - 1, 0) : gap.start()],
            gap.string[gap.end() : gap.end() + 1],
        )
        return " " * (before not in "\n(“" and after not in "\n.,;:!?)”")  # the empty string is in both

    while LEFTOVER.search(text):  # removing one can complete another
        text = GAP.sub(closed, LEFTOVER.sub("\0", text))
    return text
