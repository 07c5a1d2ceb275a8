"""Builds a commonsense model in COMET's format from rows of ATOMIC-2020 (Hwang et al. 2021)."""

import csv
import io
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pydantic import Field

from annotation.corpus.filters import draw_rank
from annotation.corpus.splits import TEST, TRAIN, VALIDATION
from annotation.errors import InputError, listed
from annotation.files.delimited import SEPARATORS
from annotation.files.text import decode, read_bytes
from annotation.models import Project
from annotation.names import name_key
from generation.causality.commonsense import INTENT, REACT, TASK, WANT, cleaned
from generation.jobs.attempt import Attempt
from generation.jobs.creating import create_job, job_data
from generation.models import Job
from generation.trained import store_model
from generation.training.recipe import Material, Trainer

Row = tuple[str, str, str]  # head, relation, tail

RELATIONS = {name.casefold(): name for name in (WANT, REACT, INTENT)}
PARTS = ("head", "relation", "tail")  # in this order, unless a header says otherwise
MIN_HEADS = 20
MAX_HELD_OUT = 500  # rows, each for validation and for test


class Commonsense(Trainer):
    key = TASK
    title = "commonsense model"
    summary = "Infers what a speaker wants, feels and intends, for those who lack the COMET-BART checkpoint."
    data_help = "ATOMIC-2020's rows of head, relation and tail. Only xWant, xReact and xIntent are used."
    presets = {
        "small": {"model": "google/flan-t5-small", "learning_rate": 5e-4, "epochs": 1, "examples": 8000},
        "paper": {"model": "facebook/bart-large", "learning_rate": 1e-5, "epochs": 1},
    }
    tasks = {TASK: "Commonsense model"}

    epochs: int = Field(1, ge=1, le=100)
    examples: int | None = Field(
        None, ge=1, description="A seeded sample of the training rows. Empty takes all."
    )

    def create_jobs(self, material: Material, queue: str) -> list[Job]:
        rows = [row for name, path in material.files for row in read_rows(name, path)]
        return [self.job_for(material.project, rows, [name for name, _ in material.files], queue)]

    def job_for(self, project: Project, given: Sequence[Sequence[str]], files: list[str], queue: str) -> Job:
        """No head is on both sides of the split."""
        rows = sorted(set(map(tuple, given)))
        heads = sorted({head for head, _, _ in rows}, key=lambda head: draw_rank(self.seed, head))
        if len(heads) < MIN_HEADS:
            raise InputError(
                f"Training needs {MIN_HEADS} different heads, and has {len(heads)}. {self.data_help}"
            )
        rows.sort(key=lambda row: draw_rank(self.seed, "|".join(row)))
        size = len(heads) // 20
        part = dict.fromkeys(heads[:size], TEST) | dict.fromkeys(heads[size : 2 * size], VALIDATION)
        limits = {TRAIN: self.examples, VALIDATION: MAX_HELD_OUT, TEST: MAX_HELD_OUT}
        data = {
            name: [row for row in rows if part.get(row[0], TRAIN) == name][:most]
            for name, most in limits.items()
        }
        spec = {"method": self.key, "settings": self.model_dump(), "files": files}
        return create_job(project, queue, data, kind=TASK, title=f"Train: {self.tasks[TASK]}", spec=spec)


def read_rows(name: str, path: Path) -> list[Row]:
    """The published files have no header. One has `head @@ relation`, and tails joined by |."""
    text = decode(read_bytes(path, name)).replace("\0", "")

    def rows(separator: str) -> Iterator[Row]:
        order = [0, 1, 2]
        for line in io.StringIO(text, newline=None):
            cells = next(csv.reader([line.rstrip("\n")[:10_000]], delimiter=separator), [])
            if set(PARTS) <= set(names := list(map(name_key, cells))):
                order = list(map(names.index, PARTS))
            if len(cells) > 1 and "@@" in cells[0]:
                (head, relation), tails = cells[0].split("@@", 1), cells[1].split("|")
            elif len(cells) > max(order):
                head, relation, *tails = (cells[index] for index in order)
            else:
                continue
            if known := RELATIONS.get(name_key(relation)):
                yield from ((head.strip(), known, tail) for one in tails for tail in cleaned([one]))

    for separator in sorted(SEPARATORS):  # the tab first
        if found := list(rows(separator)):
            return found
    raise InputError(f"{name} has no row of a head, one of {listed(RELATIONS.values())}, and a tail.")


def perform(attempt: Attempt) -> None:
    import torch

    from generation.causality.comet import BATCH, Comet
    from generation.training.loop import Objective, fit, perplexity_of

    recipe, data = Commonsense.model_validate(attempt.job.spec["settings"]), job_data(attempt.job)
    source = attempt.locate(recipe.model)
    attempt.begin("Loading the model")
    comet = Comet(source, True, attempt)

    def measure(rows: Sequence[Row]) -> tuple[float, float]:
        with torch.inference_mode():
            found = [own for _, own in attempt.batches(rows, BATCH, comet.loss)]
        total = sum(loss.item() for loss, _ in found)
        return total / len(rows), perplexity_of(total, sum(count for _, count in found))

    def loss(indexes: Sequence[int]) -> Any:
        return comet.loss([data[TRAIN][index] for index in indexes])[0]

    before, lengths = measure(data[TEST])[1], [len(head) + 2 * len(tail) for head, _, tail in data[TRAIN]]
    epoch, _ = fit(
        attempt,
        Objective(comet.model, lengths, loss, lambda: measure(data[VALIDATION]), "perplexity", -1),
        recipe,
    )
    facts = [
        [
            "Perplexity of held-out tails",
            f"{measure(data[TEST])[1]:.1f}, against {before:.1f} before training",
        ],
        ["Rows", f"{len(data[TRAIN]):,} to train on; {len(data[TEST]):,} held out, from other heads"],
    ]
    store_model(
        attempt, comet.save, {"task": TASK, "model": recipe.model, "best_epoch": epoch, "figures": facts}
    )
