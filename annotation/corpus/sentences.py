"""Sentence offsets into a stored text: code points, end exclusive."""

import re
from itertools import accumulate, pairwise

import sentencex

Span = tuple[int, int]

# Forum writers end sentences in ways that the splitter passes over: a bare line break, ?? and .., or an
# everyday word that it takes for an abbreviation ("me." for Maine).
INFORMAL_END = re.compile(
    r"\n|(?<=[.?!][.?!])\s|\b(?:me|no|ok|may|ill|miss|sun|sat|wed|man|mass|wash|pa)\.\s+(?=[^\W\d])",
    re.IGNORECASE,
)


def split_sentences(text: str) -> list[Span]:
    """Every character but the white space between sentences lies in exactly one span.

    The splitter only proposes where to cut, so nothing that it drops or alters can be lost.
    """
    cuts = {0, len(text), *(match.end() for match in INFORMAL_END.finditer(text))}
    proposed = accumulate(len(piece) for piece in sentencex.segment("en", text))
    cuts.update(cut for cut in proposed if 0 < cut < len(text) and not _inside_word(text, cut))
    spans: list[Span] = []
    has_words = True
    for start, end in pairwise(sorted(cuts)):
        piece = text[start:end]
        if not piece.strip():
            continue
        start, end = end - len(piece.lstrip()), start + len(piece.rstrip())
        worded = any(character.isalnum() for character in piece)
        if spans and not (worded and has_words):  # dots or emoji alone join their neighbour
            spans[-1] = (spans[-1][0], end)
            has_words = has_words or worded
        else:
            spans.append((start, end))
            has_words = worded
    return spans


def _inside_word(text: str, cut: int) -> bool:
    return not (text[cut - 1].isspace() or text[cut].isspace() or text[cut].isalnum())
