"""A classifier's examples, from the user's files to a split that no conversation or post crosses."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from annotation.corpus.filters import draw_rank
from annotation.corpus.splits import SPLIT_NAMES, TEST, TRAIN, VALIDATION, split_in_name
from annotation.errors import InputError, counted, listed, quoted
from annotation.files.reading import read_table
from annotation.files.table import vocabulary
from annotation.names import name_key
from evaluation.classifiers.base import Recipe
from generation.classifiers.examples import Example

HELD_OUT_SHARE = 0.1  # each, for validation and for test
MIN_GROUPS = 20
MAX_LABELS = 200


@dataclass
class Data:
    files: list[str] = field(default_factory=list)
    parts: dict[str, list[Example]] = field(default_factory=lambda: {TRAIN: [], VALIDATION: [], TEST: []})
    dropped: int = 0  # from one part, because a later part has the same conversation or text

    @property
    def labels(self) -> list[str]:
        return sorted({example.label for part in self.parts.values() for example in part})


def read_data(
    recipe: Recipe, files: Sequence[tuple[str, Path]], chosen: Mapping[str, str]
) -> dict[str, Data]:
    """By task. A file whose name says valid or test, or a row whose split does, is held out."""
    found: dict[str, Data] = defaultdict(Data)
    for name, path in sorted(files):
        data = found[recipe.task_of(name)]
        data.files.append(name)
        table = read_table(path, vocabulary(recipe.aliases, chosen), name)
        for split, example in recipe.rows(table, table.roles(recipe.aliases, chosen)):
            data.parts[part_named(name, split)].append(example)
    for data in found.values():
        data.parts = {part: list(dict.fromkeys(examples)) for part, examples in data.parts.items()}
        if recipe.epochs:
            split_data(data, recipe.seed)
        else:  # a finished classifier is only measured
            data.parts = Data().parts | {TEST: [example for part in data.parts.values() for example in part]}
    return found


def part_named(file: str, split: str) -> str:
    """By a row's split, or without one by its file's name."""
    if split and split.casefold() not in SPLIT_NAMES:
        raise InputError(f"{file}: the split {quoted(split)} is not one of {listed(SPLIT_NAMES)}.")
    return SPLIT_NAMES.get(split.casefold()) or split_in_name(file) or TRAIN


def split_data(data: Data, seed: int) -> None:
    parts, source = data.parts, " and ".join(data.files)
    if not parts[TRAIN]:  # the only data is called a test or validation set
        parts[TRAIN], parts[VALIDATION], parts[TEST] = parts[VALIDATION] + parts[TEST], [], []
    groups = sorted({example.group for example in parts[TRAIN]}, key=lambda group: draw_rank(seed, group))
    if len(groups) < MIN_GROUPS:
        raise InputError(
            f"Training needs {MIN_GROUPS} different conversations, posts or sentences, not {len(groups)} "
            f"({source})."
        )
    size = round(len(groups) * HELD_OUT_SHARE)
    for number, part in enumerate(part for part in (TEST, VALIDATION) if not parts[part]):
        drawn = set(groups[number * size : (number + 1) * size])
        parts[part] = [example for example in parts[TRAIN] if example.group in drawn]
        parts[TRAIN] = [example for example in parts[TRAIN] if example.group not in drawn]
    held: set[str] = set()
    for part in (TEST, VALIDATION, TRAIN):
        kept = [example for example in parts[part] if held.isdisjoint(_identities(example))]
        if not kept:
            raise InputError(f"{source}: nothing is left for {part}: its examples are all held out too.")
        data.dropped += len(parts[part]) - len(kept)
        parts[part] = kept
        held.update(identity for example in kept for identity in _identities(example))
    if not 2 <= len(labels := {example.label for example in parts[TRAIN]}) <= MAX_LABELS:
        raise InputError(
            f"{source} has {counted(len(labels), 'label')} to train on ({listed(sorted(labels)[:3])}). "
            f"A classifier needs from 2 to {MAX_LABELS}."
        )


def _identities(example: Example) -> tuple[str, str]:
    return example.group, name_key(example.context or example.text)
