"""Logistic regression on a sentence's words and its place in the post. It never sees a reply.

On CovidET-EXT, MiniLM sentence embeddings did no better than these features, and they need no download.
"""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_recall_curve

Scores = NDArray[np.floating[Any]]
Post = Sequence[str]  # its sentences

TOKEN = re.compile(r"\w+|[^\w\s]")
PLACE_WEIGHT = 0.3  # the spread of each place feature, against word vectors of length 1
THRESHOLD_FOLDS = 3


@dataclass(frozen=True)
class Example:
    sentences: Post
    labelings: Sequence[Sequence[bool]]  # the gold one, or one per annotator


@dataclass(frozen=True)
class Classifier:
    """Plain lists, so that it is stored as JSON and never as a pickle."""

    terms: list[str]
    idf: list[float]
    weights: list[float]  # for the terms, then for the place features
    intercept: float
    threshold: float = 0.5

    def scores(self, posts: Sequence[Post]) -> list[Scores]:
        words = TfidfVectorizer(analyzer=_terms, sublinear_tf=True, vocabulary=self.terms)
        words.idf_ = np.array(self.idf)
        features = sparse.hstack([words.transform([s for post in posts for s in post]), _places(posts)])
        flat = special.expit(features @ np.array(self.weights) + self.intercept)
        return np.split(flat, np.cumsum([len(post) for post in posts])[:-1])

    def choose(self, scores: Scores) -> NDArray[np.bool_]:
        """At least one sentence, as annotators must."""
        chosen = scores >= self.threshold
        chosen[scores.argmax()] = True
        return chosen


@lru_cache(maxsize=200_000)  # cross-validation reads each sentence some twenty times
def _terms(sentence: str) -> tuple[str, ...]:
    words = TOKEN.findall(unicodedata.normalize("NFC", sentence).lower())
    return (*words, *map(" ".join, pairwise(words)))


def _places(posts: Sequence[Post]) -> Scores:
    rows = []
    for post in posts:
        count, length = len(post), sum(map(len, post))
        rows += [
            [n == 0, n == count - 1, n / count, np.log(count), np.log1p(len(s)), len(s) / max(length, 1)]
            for n, s in enumerate(post)
        ]
    return np.array(rows, dtype=float)


def _fit(examples: Sequence[Example]) -> Classifier:
    posts = [example.sentences for example in examples]
    sentences = [sentence for post in posts for sentence in post]
    # A term seen once predicts nothing, and most are; but a tiny set may have no others.
    words = TfidfVectorizer(analyzer=_terms, sublinear_tf=True, min_df=2 if len(sentences) > 200 else 1)
    counts = words.fit_transform(sentences)
    places = _places(posts)
    centre, scale = places.mean(axis=0), PLACE_WEIGHT / np.maximum(places.std(axis=0), 1e-3)
    features = sparse.hstack([counts, (places - centre) * scale]).tocsr()
    # Each sentence counts once, as a cause by the share of its labelings that say so.
    share = np.concatenate([np.mean(example.labelings, axis=0) for example in examples])
    model = LogisticRegression(max_iter=1000).fit(
        sparse.vstack([features, features]), np.repeat([1, 0], len(share)), np.concatenate([share, 1 - share])
    )
    of_words, of_places = np.split(model.coef_[0], [counts.shape[1]])
    weights = [*of_words.tolist(), *(of_places * scale).tolist()]
    intercept = float(model.intercept_[0] - of_places @ (centre * scale))
    return Classifier(words.get_feature_names_out().tolist(), words.idf_.tolist(), weights, intercept)


def folds(examples: Sequence[Example], count: int) -> list[tuple[list[Example], range]]:
    """Whole posts to train on, and the indexes of those held out."""
    return [
        (
            [example for n, example in enumerate(examples) if n % count != fold],
            range(fold, len(examples), count),
        )
        for fold in range(count)
    ]


def train(examples: Sequence[Example]) -> Classifier:
    """The threshold maximises F1 on posts held out from within these examples."""
    truth: list[bool] = []
    scores: list[float] = []
    for rest, held in folds(examples, THRESHOLD_FOLDS):
        for n, own in zip(held, _fit(rest).scores([examples[n].sentences for n in held]), strict=True):
            for labeling in examples[n].labelings:
                truth += labeling
                scores += own.tolist()
    precision, recall, thresholds = precision_recall_curve(truth, scores)
    f1 = (2 * precision * recall / np.maximum(precision + recall, 1e-12))[:-1]
    return replace(_fit(examples), threshold=float(thresholds[f1.argmax()]))
