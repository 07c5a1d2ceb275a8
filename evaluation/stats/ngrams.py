"""N-gram counts of many texts at once, and what BLEU and Distinct take from them.

Each function gives counts per text that add up over items, so a bootstrap resample is one weighted sum.
"""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from evaluation.stats.basics import Codes, Values

Tokens = Sequence[str]

ORDERS = 4
LENGTH, REFERENCE_LENGTH, HITS, TOTALS = 0, 1, 2, 2 + ORDERS  # places among a text's BLEU counts


def _ngrams(texts: Sequence[Tokens], group: Codes, orders: int) -> Iterator[tuple[Codes, Codes, Codes]]:
    """For each order: text, n-gram and count. Two texts share an n-gram's number only within a group."""
    words = list(chain.from_iterable(texts))
    numbers = {word: number for number, word in enumerate(dict.fromkeys(words))}
    tokens = np.fromiter(map(numbers.__getitem__, words), np.int64, len(words))
    lengths = np.array(list(map(len, texts)), dtype=np.int64)
    text, start, ends = np.repeat(np.arange(len(texts)), lengths), np.arange(len(words)), lengths.cumsum()
    gram = group[text]
    for order in range(orders):
        fits = start + order < ends[text]
        text, start = text[fits], start[fits]
        distinct, gram = np.unique(gram[fits] * len(numbers) + tokens[start + order], return_inverse=True)
        pairs, counts = np.unique(text * len(distinct) + gram, return_counts=True)
        yield *np.divmod(pairs, max(len(distinct), 1)), counts


def bleu_counts(outputs: Sequence[Sequence[Tokens]], references: Sequence[Sequence[Tokens]]) -> Values:
    """Items by systems by counts, from each item's outputs and its references."""
    items, systems = len(outputs), len(outputs[0])
    size, per_item = items * systems, list(map(len, references))
    texts = [*chain.from_iterable(outputs), *chain.from_iterable(references)]
    item = np.concatenate([np.repeat(np.arange(items), systems), np.repeat(np.arange(items), per_item)])
    lengths = np.array(list(map(len, texts)))
    counts = np.zeros((size, TOTALS + ORDERS))
    counts[:, LENGTH] = lengths[:size]
    # The reference closest in length, and the shorter of two that are as close.
    gaps = lengths[size:, None] - lengths[:size].reshape(items, systems)[item[size:]]
    best = np.minimum.reduceat(2 * abs(gaps) + (gaps > 0), np.cumsum([0, *per_item[:-1]])).ravel()
    counts[:, REFERENCE_LENGTH] = lengths[:size] + np.where(best % 2, best // 2, -(best // 2))
    for order, (text, gram, count) in enumerate(_ngrams(texts, item, ORDERS)):
        own, allowed = text < size, np.zeros(gram.max(initial=0) + 1, dtype=np.int64)
        np.maximum.at(allowed, gram[~own], count[~own])
        counts[:, HITS + order] = np.bincount(text[own], np.minimum(count, allowed[gram])[own], size)
        counts[:, TOTALS + order] = np.maximum(lengths[:size] - order, 0)
    return counts.reshape(items, systems, -1)


def _bleu(counts: Values, precisions: Values) -> Values:
    length, wanted = counts[..., LENGTH], counts[..., REFERENCE_LENGTH]
    brevity = np.exp(np.minimum(0, 1 - wanted / np.maximum(length, 1)))
    score = 100 * brevity * precisions.prod(-1) ** (1 / precisions.shape[-1])
    return np.asarray(np.where(wanted > 0, np.where(counts[..., HITS] > 0, score, 0), np.nan))


def corpus_bleu(counts: Values, order: int) -> Values:
    """Unsmoothed, from counts summed over items, as sacrebleu computes it."""
    return _bleu(
        counts, counts[..., HITS : HITS + order] / np.maximum(counts[..., TOTALS : TOTALS + order], 1)
    )


def sentence_bleu(counts: Values, order: int, smoothing: int = 1) -> Values:
    """With the smoothing of Chen and Cherry (2014), by NLTK's numbering of their methods."""
    hits, totals = counts[..., HITS : HITS + order], np.maximum(counts[..., TOTALS : TOTALS + order], 1)
    if smoothing == 2:
        added = np.arange(order) > 0
        return _bleu(counts, (hits + added) / (totals + added))
    instead: Values | float = 0.1 if smoothing == 1 else 0.5 ** np.cumsum(hits == 0, axis=-1)
    if smoothing == 4:  # for a single token, NLTK leaves the higher orders out
        length = np.maximum(counts[..., [LENGTH]], 1)
        instead = np.where(length > 1, instead * np.log(length) / 5, 1)
    return _bleu(counts, np.where(hits > 0, hits, instead) / totals)


def distinct_counts(outputs: Sequence[Sequence[Tokens]], orders: int) -> tuple[Values, Values]:
    """Each is items by systems by orders: a text's own distinct n-grams, and its share of its system's.

    Resampling repeats items, and a repeat adds no new n-gram, so a plain bootstrap of pooled Distinct falls
    far below the value itself. An item's share is therefore what the pool would lose without it, plus an
    equal part of the rest. The shares sum to the pool's count, and vary as the jackknife says it does.
    """
    items, systems = len(outputs), len(outputs[0])
    own, shares = np.zeros((2, items, systems, orders))
    system = np.tile(np.arange(systems), items)
    for order, (text, gram, _) in enumerate(_ngrams(list(chain.from_iterable(outputs)), system, orders)):
        users = np.bincount(gram)[gram]
        own[..., order] = np.bincount(text, minlength=len(system)).reshape(items, systems)
        alone = np.bincount(text, users == 1, len(system)).reshape(items, systems)
        pool = np.bincount(system[text], 1 / users, systems).round()
        shares[..., order] = alone + (pool - alone.sum(0)) / items
    return own, shares
