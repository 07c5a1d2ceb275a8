"""A post as an adapter reads it: with cause tags, and short enough."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from typing import TYPE_CHECKING

from annotation.causes.marks import Span, by_sentence, merged
from annotation.corpus.sentences import split_sentences
from annotation.corpus.turns import Turn, turns
from annotation.errors import InputError
from generation.figurative.tags import CAUSE, with_tags

if TYPE_CHECKING:
    from generation.prompting import Prompt, Prompter


@dataclass(frozen=True)
class Sentence:
    speaker: bool
    text: str  # with the white space that follows it
    causes: list[tuple[int, int]]  # offsets into that

    def tagged(self) -> str:
        return with_tags(self.text, ((start, end, [CAUSE]) for start, end in self.causes))

    def without_start(self, cut: int) -> Sentence:
        causes = [(max(start - cut, 0), end - cut) for start, end in self.causes if end > cut]
        return replace(self, text=self.text[cut:], causes=causes)


def sentences_of(context: str, kind: str, causes: Iterable[Span]) -> list[Sentence]:
    """A cause that runs over several sentences becomes one for each."""
    found, at, marks = [], 0, merged(causes)
    for turn in turns(context, kind):
        text, at = turn["text"], context.index(turn["text"], at)
        spans = split_sentences(text)
        inside = by_sentence([(at + start, at + end) for start, end in spans], marks)
        following = pairwise([*(start for start, _ in spans), len(text)])
        for (start, stop), (_, end), own in zip(following, spans, inside, strict=True):
            cut = [(max(a - at, start) - start, min(b - at, end) - start) for a, b in own]
            found.append(Sentence(turn["speaker"], text[start:stop], cut))
        at += len(text)
    return found


def _as_turns(sentences: Iterable[Sentence]) -> list[Turn]:
    return [
        Turn(speaker=speaker, text="".join(one.tagged() for one in own).strip())
        for speaker, own in groupby(sentences, key=lambda one: one.speaker)
    ]


def post_prompt(
    prompter: Prompter, instruction: str, sentences: Sequence[Sentence], most: int
) -> tuple[Prompt, bool]:
    """A prompt of at most so many tokens, and whether a cause had to go.

    Sentences are dropped from the start, the causes after all others. The last one left loses its own start.
    """
    whole = prompter.whole_prompt(instruction, _as_turns(sentences))
    if len(whole.tokens) <= most:
        return whole, False
    order = sorted(range(len(sentences)), key=lambda n: bool(sentences[n].causes))
    last = sentences[order[-1]]

    def kept(step: int) -> list[Sentence]:
        if step < len(order):
            return [sentences[n] for n in sorted(order[step:])]
        return [last.without_start(step - len(order) + 1)]

    def prompt(step: int) -> Prompt:
        return prompter.whole_prompt(instruction, _as_turns(kept(step)))

    steps = range(len(order) + len(last.text.rstrip()) - 1)
    if (step := bisect_left(steps, True, key=lambda step: len(prompt(step).tokens) <= most)) not in steps:
        raise InputError(f"The instruction leaves no room for a post in a prompt of {most} tokens.")
    return replace(prompt(step), shortened=True), _marked(kept(step)) < _marked(sentences)


def _marked(sentences: Iterable[Sentence]) -> int:
    return sum(end - start for one in sentences for start, end in one.causes)
