"""Ways to steer a model's next token. Importing this needs the `models` extra."""

import random
from collections.abc import Sequence
from functools import cache
from typing import Any

import torch


class Sampler:
    """Each row draws from its own seed, so a reply is the same in any batch and after any restart."""

    def __init__(self, seeds: Sequence[str], temperature: float) -> None:
        self.sources, self.temperature = [random.Random(seed) for seed in seeds], temperature

    def keep(self, rows: Sequence[int]) -> None:
        """The others have left the batch."""
        self.sources = [self.sources[row] for row in rows]

    def __call__(self, tokens: Any, scores: Any) -> Any:
        shifted = scores.float() - scores.float().amax(-1, keepdim=True)
        cumulative = (shifted / self.temperature).softmax(-1).cumsum(-1)
        draws = torch.tensor([[source.random()] for source in self.sources], device=scores.device)
        chosen = (cumulative < draws * cumulative[:, -1:]).sum(-1, keepdim=True)
        return torch.full_like(scores, -torch.inf).scatter(-1, chosen, 0)


@cache
def _line_ends(tokenizer: Any) -> list[int]:
    texts = tokenizer.batch_decode([[token] for token in range(len(tokenizer))])
    return [token for token, text in enumerate(texts) if "\n" in text]


class LabelGuide:
    """Starts each line with the next label, for models that cannot keep a format.

    When the model ends a line, or has used a line's share of the tokens, the next label is forced. That all
    happens within one generation, so the prompt is read once.
    """

    def __init__(self, tokenizer: Any, stops: set[int], labels: Sequence[str], rows: int, limit: int) -> None:
        texts = [labels[0], *(f"\n{label}" for label in labels[1:])]
        self.labels = [tokenizer(text, add_special_tokens=False)["input_ids"] for text in texts]
        self.stop, self.ends = min(stops), {*stops, *_line_ends(tokenizer)}
        self.share = limit // (len(labels) + 2)  # the last line gets the rest
        self.forced = [list(self.labels[0]) for _ in range(rows)]
        self.line, self.written = [0] * rows, [0] * rows

    def __call__(self, tokens: Any, scores: Any) -> Any:
        ends = torch.tensor(sorted(self.ends), device=scores.device)
        for row, likeliest in enumerate(scores.argmax(-1).tolist()):
            last = self.line[row] == len(self.labels) - 1
            full = not last and self.written[row] >= self.share
            if not self.forced[row] and self.written[row] and (likeliest in self.ends or full):
                self.forced[row] = [self.stop] if last else list(self.labels[self.line[row] + 1])
                self.line[row], self.written[row] = self.line[row] + (not last), 0
            if self.forced[row]:
                scores[row] = -torch.inf
                scores[row, self.forced[row].pop(0)] = 0
            else:
                scores[row, ends] = -torch.inf
                self.written[row] += 1
        return scores


class ChoiceGuide:
    """Writes each label, and lets the model only choose among that line's answers."""

    def __init__(
        self, tokenizer: Any, stop: int, labels: Sequence[str], choices: Sequence[Sequence[str]], rows: int
    ) -> None:
        texts = ([f"{label} {one}\n" for one in own] for label, own in zip(labels, choices, strict=True))
        self.lines = [*(tokenizer(own, add_special_tokens=False)["input_ids"] for own in texts), [[stop]]]
        self.line, self.written = [0] * rows, [list[int]() for _ in range(rows)]
        self.started = False

    def __call__(self, tokens: Any, scores: Any) -> Any:
        allowed = torch.zeros_like(scores, dtype=torch.bool)
        for row, last in enumerate(tokens[:, -1].tolist()):
            written = self.written[row]
            if self.started and self.line[row] < len(self.lines) - 1:
                written.append(last)
                if written in self.lines[self.line[row]]:
                    self.line[row] += 1
                    written.clear()
            done = len(written)
            allowed[row, [one[done] for one in self.lines[self.line[row]] if one[:done] == written]] = True
        self.started = True
        return scores.masked_fill(~allowed, -torch.inf)
