"""The job that trains a classifier, or takes in a finished one, and measures it on held-out examples."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from annotation.corpus.splits import TEST, TRAIN, VALIDATION
from annotation.errors import InputError, listed
from evaluation.classifiers import RECIPES
from evaluation.classifiers.base import Recipe
from evaluation.classifiers.data import Data
from evaluation.stats.classification import Quality, quality
from generation.classifiers import opening
from generation.classifiers.base import Card, Classifier, Encoded
from generation.classifiers.examples import Example
from generation.jobs.attempt import Attempt
from generation.jobs.creating import job_data
from generation.trained import store_model
from generation.training.loop import Objective, fit


def perform(attempt: Attempt) -> None:
    spec = attempt.job.spec
    recipe = RECIPES[spec["method"]].model_validate(spec["settings"])
    data = TypeAdapter(Data).validate_python(job_data(attempt.job))
    source = attempt.locate(recipe.model)
    attempt.begin("Loading the model")
    card = Card(task=spec["task"], labels=data.labels, max_tokens=recipe.max_tokens, **recipe.reading())
    result: dict[str, Any] = {"task": spec["task"], "model": recipe.model, "files": data.files}
    if recipe.epochs:
        classifier = opening.untrained(source, card, recipe.seed)
        result["best_epoch"] = _train(attempt, classifier, recipe, data)
    else:
        classifier = opening.trained(source, card)
        if (made_for := classifier.card.task) not in ("", card.task):
            raise InputError(f"This checkpoint was trained for {made_for}, not for {card.task}.")
        classifier.card.labels = recipe.checked_labels(classifier.card.labels)
        if unknown := sorted(set(data.labels) - set(classifier.card.labels)):
            raise InputError(f"The data has labels that the checkpoint lacks: {listed(unknown)}.")
    result |= {"labels": classifier.card.labels, "trained_here": bool(recipe.epochs), "dropped": data.dropped}
    result["examples"] = {part: len(examples) for part, examples in data.parts.items()}
    result["held_out"] = _held_out(attempt, classifier, data) if data.parts[TEST] else None

    store_model(attempt, classifier.save, result)


def _train(attempt: Attempt, classifier: Classifier, recipe: Recipe, data: Data) -> int:
    rows, held = classifier.encode(data.parts[TRAIN]), classifier.encode(data.parts[VALIDATION])

    def validate() -> tuple[float, float]:
        predicted, loss = _predictions(attempt, classifier, held)
        return loss, _quality(data.parts[VALIDATION], predicted, data.labels).macro_f1.value or 0.0

    def loss(indexes: Sequence[int]) -> Any:
        return classifier.loss([rows[index] for index in indexes])

    return fit(
        attempt, Objective(classifier.model, list(map(len, rows)), loss, validate, "macro-F1"), recipe
    )[0]


def _predictions(
    attempt: Attempt, classifier: Classifier, rows: Sequence[Encoded]
) -> tuple[list[str], float]:
    labels: dict[int, str] = {}
    total = 0.0
    for found, loss in classifier.predict(rows, attempt):
        labels |= found
        total += loss
    return [labels[index] for index in range(len(rows))], total / len(rows)


def _quality(examples: Sequence[Example], predicted: Sequence[str], labels: list[str]) -> Quality:
    group = np.unique([example.group for example in examples], return_inverse=True)[1]
    truth = np.array([labels.index(example.label) for example in examples])
    return quality(group, truth, np.array([labels.index(label) for label in predicted]), len(labels))


def _held_out(attempt: Attempt, classifier: Classifier, data: Data) -> dict[str, Any]:
    examples, labels = data.parts[TEST], classifier.card.labels
    attempt.begin("Measuring it on held-out examples")
    found = _quality(examples, _predictions(attempt, classifier, classifier.encode(examples))[0], labels)
    commonest = Counter(example.label for example in data.parts[TRAIN] or examples).most_common(1)[0][0]
    baseline = _quality(examples, [commonest] * len(examples), labels)
    sizes = Counter(example.label for example in examples)
    return {
        "classifier": {"accuracy": asdict(found.accuracy), "macro_f1": asdict(found.macro_f1)},
        "majority": {"accuracy": asdict(baseline.accuracy), "macro_f1": asdict(baseline.macro_f1)},
        "majority_label": commonest,
        "by_label": [
            {"label": label, "examples": sizes[label], "f1": f1}
            for label, f1 in zip(labels, found.f1, strict=True)
        ],
    }
