"""The classifier behind emotion accuracy. It learns EmpatheticDialogues' emotions from their situations."""

import re

from annotation.errors import InputError, quoted
from annotation.files.delimited import ESCAPED_COMMA
from evaluation.classifiers.base import OWN, SMALL_ENCODER, Cells, Recipe
from generation.classifiers.examples import Example

LONGEST_LABEL = 60


class Emotion(Recipe):
    key = "emotion"
    title = "emotion classifier"
    summary = "Names the emotion of a text. Emotion accuracy compares that with the dataset's emotion."
    data_help = (
        "EmpatheticDialogues as published (train.csv, valid.csv, test.csv), or any table with the columns "
        "emotion and situation or text."
    )
    presets = {
        "small": {"model": SMALL_ENCODER, "learning_rate": 2e-4, "epochs": 4},
        "paper": {"model": "google-bert/bert-base-uncased"},
        OWN: {"epochs": 0},
    }
    tasks = {key: "Emotion classifier"}
    aliases = {
        "text": ["situation", "prompt", "text", "utterance", "sentence"],
        "emotion": ["emotion", "label", "context"],  # EmpatheticDialogues calls it context
        "conversation": ["conv_id", "dialogue_id", "conversation_id"],
        "split": ["split"],
    }
    required = ("text", "emotion")

    def task_of(self, file_name: str) -> str:
        return self.key

    def example(self, cells: Cells) -> Example:
        if len(cells["emotion"]) > LONGEST_LABEL:
            raise ValueError(f"{quoted(cells['emotion'])} is too long for the name of an emotion")
        text = cells["text"].replace(ESCAPED_COMMA, ",")  # a copy that was saved again keeps it
        return Example(text, "", cells["emotion"].casefold(), cells.get("conversation") or text)

    def reading(self) -> dict[str, bool]:
        return {"lower_case": True}

    def checked_labels(self, labels: list[str]) -> list[str]:
        if any(re.fullmatch(r"(label_)?\d+", label) for label in labels):
            raise InputError(
                f"The checkpoint only numbers its {len(labels)} labels. Name the emotions under id2label in "
                "its config.json."
            )
        return labels
