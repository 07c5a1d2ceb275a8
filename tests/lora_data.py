"""Posts with causes and two replies each, for the LoRA generators."""

import pytest

from generation.causes.imported import import_causes
from generation.figurative import FIGURES
from tests.factories import make_dataset, write_csv

CAUSE = "Nobody calls."
DICTIONARY = b"%\n1\ttone_pos\n2\tadj\n%\nsorry\t1\nhard\t2\n"


def post(n):
    return f"I moved to town {n}. {CAUSE} The flat is cold."


def post_rows(count=30):
    replies = [
        [n, post(n), reply]
        for n in range(count)
        for reply in (f"Sorry {n}. Hang in there.", "That sounds hard.")
    ]
    return [["id", "post", "reference"], *replies]


def cause_rows(count=30):
    """The first reply answers one sentence, and the second another."""
    rows = (
        [n, reply, quote] for n in range(count) for reply, quote in enumerate([CAUSE, "The flat is cold."])
    )
    return [["item_id", "reply_id", "quote"], *rows]


def write_mmfld(parent):
    """A sentence is figurative if it starts with "angry". Three in four test sentences are."""
    (folder := parent / "mmfld").mkdir()
    (folder / "LICENSE.txt").write_text("Not data.")
    sizes = {
        "train": (range(24), range(24)),
        "valid": (range(24, 28),) * 2,
        "test": (range(30, 32), range(30, 36)),
    }
    for figure in FIGURES:
        for part, (literal, figurative) in sizes.items():
            for label, word, numbers in ((0, "glad", literal), (1, "angry", figurative)):
                lines = (f"{word} today {n}\n" for n in numbers)
                (folder / f"{part}_en_XX_{figure}.{label}").write_text("".join(lines))
    return folder


@pytest.fixture
def posts(project, tmp_path):
    dataset = make_dataset(project, post_rows(), "posts")
    import_causes(dataset, "causes.csv", write_csv(tmp_path / "causes.csv", cause_rows()), {})
    return dataset


@pytest.fixture
def idioms(monkeypatch):
    """The detector finds an idiom and a metaphor in "Hang in there", and nothing else."""
    from generation.figurative.mmfld import Mmfld

    def judge(self, batch):
        return {(figure, text): float("Hang" in text and figure != "hyperbole") for figure, text in batch}

    monkeypatch.setattr(Mmfld, "_judge", judge)
