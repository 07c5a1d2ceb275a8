"""BERTScore's greedy matching of token embeddings. Importing this needs the `models` extra."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any

import torch
from transformers import AutoModel

from annotation.errors import InputError, quoted
from generation.jobs.progress import Answers, Progress, Question
from generation.loading import load_config, load_model, load_tokenizer, longest_input
from generation.locations import Located
from generation.tensors import padded

ROUND = 20_000  # tokens that are sorted by length together; their scores are saved together
BATCH, USUAL_LENGTH = 64, 32  # longer texts go in smaller batches
PADDING = 90  # tokens in a batch; on a CPU, one more batch costs about as much


class Matcher:
    def __init__(self, source: Located, layer: int, progress: Progress) -> None:
        config = load_config(source)
        if layer > config.num_hidden_layers:
            raise InputError(
                f"{quoted(source.name, 200)} has {config.num_hidden_layers} layers, not {layer}."
            )
        config.num_hidden_layers = layer
        self.model = load_model(AutoModel, source, "a text encoder", config, new=("pooler",))
        # RoBERTa spells a first word differently without a space before it. The metric is defined with one.
        self.tokenizer = load_tokenizer(
            source, **{"add_prefix_space": True} if config.model_type == "roberta" else {}
        )
        self.limit, self.progress = longest_input(self.tokenizer, config), progress
        self.markers = torch.tensor([self.tokenizer.cls_token_id or 0, self.tokenizer.sep_token_id or 0])

    def match(self, pairs: Sequence[Question]) -> Iterator[Answers]:
        """Precision, recall, F1 and whether a text was cut. A text is encoded once, and kept while needed."""
        uses = Counter(chain.from_iterable(pairs))
        vectors: dict[str, tuple[Any, Any, bool]] = {}
        for own, tokens in self._rounds(pairs):
            vectors |= self._encode(tokens, len(own))
            yield {pair: _scores(*map(vectors.__getitem__, pair)) for pair in own}
            for text in chain.from_iterable(own):
                uses[text] -= 1
                if not uses[text]:
                    del vectors[text]

    def _rounds(self, pairs: Sequence[Question]) -> Iterator[tuple[list[Question], dict[str, list[int]]]]:
        """Some pairs, and the tokens of their texts that no earlier round had."""
        seen: set[str] = set()
        own: list[Question] = []
        tokens: dict[str, list[int]] = {}
        size = 0
        for pair in pairs:
            own.append(pair)
            for text in sorted(set(pair) - seen):
                tokens[text] = self.tokenizer(text, split_special_tokens=True, verbose=False)["input_ids"]
                size += min(len(tokens[text]), self.limit)
            seen.update(pair)
            if size >= ROUND:
                yield own, tokens
                own, tokens, size = [], {}, 0
        if own:
            yield own, tokens

    def _encode(self, tokens: dict[str, list[int]], pairs: int) -> dict[str, tuple[Any, Any, bool]]:
        cut = {
            text: ids if len(ids) <= self.limit else [*ids[: self.limit - 1], ids[-1]]
            for text, ids in tokens.items()
        }
        waiting, found = sorted(cut, key=lambda text: -len(cut[text])), {}
        start, total, spent = self.progress.done, sum(map(len, cut.values())), 0
        while waiting:
            rows = self.progress.within_memory(
                BATCH, partial(self._next_batch, [cut[text] for text in waiting])
            )
            for text, row in zip(waiting, rows, strict=False):
                words = ~torch.isin(torch.tensor(cut[text]), self.markers)
                found[text] = row, words & bool(text), len(tokens[text]) > self.limit
            waiting, spent = waiting[len(rows) :], spent + sum(map(len, rows))
            self.progress.advance(start + pairs * spent // total)
        return found

    @torch.inference_mode()  # type: ignore[untyped-decorator]
    def _next_batch(self, waiting: list[list[int]], most: int) -> list[Any]:
        """Unit vectors for the first few texts: those of nearly the longest one's length."""
        longest = len(waiting[0])
        batch = waiting[: max(1, min(4 * most, most * USUAL_LENGTH // longest)) if most > 1 else 1]
        while len(batch) * longest > PADDING + sum(map(len, batch)):
            batch.pop()
        states = self.model(**padded(batch, self.tokenizer.pad_token_id, self.model.device)).last_hidden_state
        vectors = torch.nn.functional.normalize(states, dim=-1).cpu()
        return [row[: len(ids)].clone() for row, ids in zip(vectors, batch, strict=True)]


def _scores(candidate: tuple[Any, Any, bool], other: tuple[Any, Any, bool]) -> list[float]:
    """The start and end markers can be matched, but earn nothing themselves."""
    (own, own_words, own_cut), (theirs, their_words, their_cut) = candidate, other
    precision = recall = 0.0
    if own_words.any() and their_words.any():
        similarity = own @ theirs.T
        precision = float(similarity.amax(1)[own_words].mean())
        recall = float(similarity.amax(0)[their_words].mean())
    f1 = 2 * precision * recall / (precision + recall) if precision + recall else 0.0
    return [precision, recall, f1, float(own_cut or their_cut)]
