"""Trains one model to answer MMFLD's question for all three figures."""

import math
from collections import Counter
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from pydantic import Field

from annotation.corpus.filters import draw_rank
from annotation.corpus.splits import TEST, TRAIN, VALIDATION
from evaluation.figurative.data import ALIASES, HELP, LITERAL, read_sentences
from evaluation.figures import percent, percent_interval
from generation.classifiers.examples import Example
from generation.figurative import FIGURES, TASK
from generation.jobs.attempt import Attempt
from generation.jobs.creating import create_job, job_data
from generation.models import Job
from generation.trained import store_model
from generation.training.recipe import Material, Trainer

KIND = "figurative"
VALIDATING = 400  # sentences of each figure
Row = tuple[str, str, bool]  # a figure, a sentence, and whether it holds the figure


class FigurativeDetector(Trainer):
    key = TASK
    title = "figurative-language detector"
    summary = "Finds idioms, metaphors and hyperbole in sentences, for those who lack the MMFLD checkpoint."
    data_help = HELP
    presets = {
        "small": {"model": "google/flan-t5-small", "learning_rate": 5e-4, "epochs": 1, "examples": 3000},
        "paper": {"model": "google/mt5-large", "learning_rate": 5e-5, "epochs": 3},
    }
    tasks = {TASK: "Figurative-language detector"}
    aliases = ALIASES

    epochs: int = Field(1, ge=1, le=100, description="The most accurate on validation sentences is kept.")
    examples: int | None = Field(
        None, ge=2, description="At most so many for each figure, half of them literal. Empty takes all."
    )

    def create_jobs(self, material: Material, queue: str) -> list[Job]:
        found = read_sentences(material.files, material.chosen, self.seed)
        data: dict[str, list[Row]] = {TRAIN: [], VALIDATION: [], TEST: []}
        for figure, own in found.items():
            parts = own.parts | {
                part: self._balanced(own.parts[part], most) or own.parts[part]
                for part, most in ((TRAIN, self.examples), (VALIDATION, VALIDATING))
            }
            for part, examples in parts.items():
                data[part] += [(figure, one.text, one.label != LITERAL) for one in examples]
        files = sorted({name for own in found.values() for name in own.files})
        spec = {"method": self.key, "settings": self.model_dump(), "files": files}
        title = f"Train: {self.tasks[TASK]}"
        return [create_job(material.project, queue, data, kind=KIND, title=title, spec=spec)]

    def _balanced(self, examples: Sequence[Example], most: int | None) -> list[Example]:
        """Equal classes, as MMFLD's authors trained."""
        drawn = sorted(examples, key=lambda one: (draw_rank(self.seed, one.text), one.label))
        classes = [[one for one in drawn if (one.label == LITERAL) == literal] for literal in (True, False)]
        return [one for pair in zip(*classes, strict=False) for one in pair][: most and most // 2 * 2]


def perform(attempt: Attempt) -> None:
    from generation.figurative.mmfld import Mmfld
    from generation.training.loop import Objective, fit

    recipe, data = FigurativeDetector.model_validate(attempt.job.spec["settings"]), job_data(attempt.job)
    source = attempt.locate(recipe.model)
    attempt.begin("Loading the model")
    detector, train = Mmfld(source, attempt), data[TRAIN]

    def chances(rows: Sequence[Row]) -> list[float]:
        """That the model gives to each row's right answer."""
        found: dict[Any, float] = {}
        for batch in detector.answer(list(dict.fromkeys((figure, text) for figure, text, _ in rows))):
            found |= batch
        return [found[figure, text] if present else 1 - found[figure, text] for figure, text, present in rows]

    def validate() -> tuple[float, float]:
        own = chances(data[VALIDATION])
        return fmean(-math.log(max(chance, 1e-9)) for chance in own), fmean(chance > 0.5 for chance in own)

    def loss(indexes: Sequence[int]) -> Any:
        return detector.loss([train[index] for index in indexes])

    lengths = [len(text) for _, text, _ in train]
    epoch, _ = fit(attempt, Objective(detector.model, lengths, loss, validate, "accuracy"), recipe)
    attempt.begin("Measuring it on held-out sentences", len(FIGURES), "figure")
    held_out = []
    for figure in FIGURES:
        rows = [row for row in data[TEST] if row[0] == figure]
        held_out.append(_quality(rows, [chance > 0.5 for chance in chances(rows)]))
        attempt.advance(len(held_out))
    trained = Counter(figure for figure, _, _ in train)
    facts = [
        *([own["figure"].title(), _quality_line(own)] for own in held_out),
        ["Trained on", ", ".join(f"{trained[figure]:,} sentences for {figure}" for figure in FIGURES)],
    ]
    result = {"task": TASK, "model": recipe.model, "best_epoch": epoch, "by_figure": held_out}
    store_model(attempt, detector.save, result | {"figures": facts})


def _quality(rows: Sequence[Row], right: Sequence[bool]) -> dict[str, Any]:
    """The baseline gives the held-out sentences' commoner answer, since training had equal classes."""
    import numpy as np

    from evaluation.stats.classification import quality

    truth, each = np.array([int(present) for _, _, present in rows]), np.arange(len(rows))
    usual = int(truth.mean() > 0.5)
    own = quality(each, truth, np.where(right, truth, 1 - truth), 2)
    baseline = quality(each, truth, np.full_like(truth, usual), 2)
    return {
        "figure": rows[0][0],
        "sentences": len(rows),
        "accuracy": own.accuracy.value,
        "ci": own.accuracy.ci,
        "macro_f1": own.macro_f1.value,
        "majority_label": rows[0][0] if usual else LITERAL,
        "majority_accuracy": baseline.accuracy.value,
        "majority_macro_f1": baseline.macro_f1.value,
    }


def _quality_line(own: dict[str, Any]) -> str:
    shown = {name: percent(value, 1) for name, value in own.items() if name.endswith(("accuracy", "f1"))}
    return (
        f"Accuracy {shown['accuracy']} {percent_interval(own['ci'], 1)} and macro-F1 {shown['macro_f1']} on "
        f"{own['sentences']:,} held-out sentences, against {shown['majority_accuracy']} and "
        f"{shown['majority_macro_f1']} for always answering “{own['majority_label']}”"
    )
