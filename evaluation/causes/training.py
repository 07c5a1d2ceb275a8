"""Trains a cause detector, and measures it on posts that it did not see."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

import numpy as np

from annotation.corpus.filters import draw_rank
from annotation.documents import Json
from annotation.errors import InputError, counted
from evaluation.causes.examples import LabelledPost
from evaluation.causes.jobs import FOLDS, MIN_POSTS
from evaluation.stats.detection import Guesses, estimates, measure
from generation.causes.classifier import Example, folds, train

Guess = tuple[int, Sequence[bool], Sequence[bool], Sequence[float]]  # post, truth, chosen, score


def train_detector(
    posts: Sequence[LabelledPost], seed: int, report: Callable[[int], None]
) -> tuple[Json, Json]:
    """The classifier, trained on all posts, and its quality by cross-validation over whole posts."""
    posts = sorted(posts, key=lambda post: draw_rank(seed, post.key))
    mixed = sum(any(0 < sum(one) < len(one) for one in post.labelings) for post in posts)
    if mixed < MIN_POSTS:
        raise InputError(
            f"A detector needs {MIN_POSTS} posts with both marked and unmarked sentences, outside the test "
            f"split. There {'is' if mixed == 1 else 'are'} {counted(mixed, 'such post')}."
        )
    examples = [Example(post.sentences, post.labelings) for post in posts]
    held_out: dict[int, tuple[Any, Any]] = {}
    for done, (rest, held) in enumerate(folds(examples, FOLDS)):
        report(done)
        classifier = train(rest)
        scores = classifier.scores([posts[n].sentences for n in held])
        held_out |= {n: (classifier.choose(own), own) for n, own in zip(held, scores, strict=True)}
    report(FOLDS)

    def measured(guesses: Iterable[Guess]) -> Any:
        post, *columns = zip(*guesses, strict=True)
        truth, chosen, score = (np.concatenate(column) for column in columns)
        return measure(
            Guesses(np.repeat(post, list(map(len, columns[0]))), truth, chosen, score * 1.0), len(posts)
        )

    def rule(choose: Callable[[int], Sequence[bool]]) -> Any:
        return measured((n, truth, choose(len(truth)), choose(len(truth))) for n, truth in truths)

    truths = [(n, truth) for n, post in enumerate(posts) for truth in post.labelings]
    rows = {
        "detector": measured((n, truth, *held_out[n]) for n, truth in truths),
        "first_sentence": rule(lambda count: [n == 0 for n in range(count)]),
        "every_sentence": rule(lambda count: [True] * count),
    }
    gains = {name: estimates(rows["detector"] - rows[name]) for name in ("first_sentence", "every_sentence")}
    if duels := [(n, truth, other, other) for n, post in enumerate(posts) for truth, other in post.duels]:
        rows["annotator"] = measured(duels)

    def plain(found: dict[str, Any]) -> Json:
        return {name: asdict(estimate) for name, estimate in found.items()}

    quality = {
        "posts": len(posts),
        "sentences": sum(len(post.sentences) for post in posts),
        "posts_with_two_annotators": sum(bool(post.duels) for post in posts),
        "folds": FOLDS,
        "seed": seed,
        "scikit_learn": version("scikit-learn"),
        "held_out": {name: plain(estimates(row)) for name, row in rows.items()},
        "gain_over": {name: plain(gain) for name, gain in gains.items()},
    }
    return vars(train(examples)), quality
