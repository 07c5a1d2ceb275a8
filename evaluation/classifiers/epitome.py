"""The three classifiers of EPITOME (Sharma et al. 2020). Each gives a reply a level of 0, 1 or 2."""

import re
from typing import Literal

from pydantic import Field

from annotation.errors import InputError, listed, quoted
from evaluation.classifiers.base import OWN, SMALL_ENCODER, Cells, Recipe
from generation.classifiers.examples import Example

LEVELS = ["0", "1", "2"]
MECHANISMS = {"ip": "interpretations", "ex": "explorations", "er": "emotional reactions"}
IN_FILE_NAME = {"ip": "interpretation", "ex": "exploration", "er": "reaction"}


def epitome_task(mechanism: str) -> str:
    return f"epitome-{mechanism}"


class Epitome(Recipe):
    key = "epitome"
    title = "EPITOME classifiers"
    summary = (
        "Three models rate a reply's interpretations (IP), explorations (EX) and emotional reactions (ER)."
    )
    data_help = (
        "The published files, such as explorations-reddit.csv, with the columns seeker_post, response_post, "
        "level and rationales. Each mechanism becomes a job."
    )
    presets = {
        "small": {"model": SMALL_ENCODER, "learning_rate": 1e-4, "epochs": 4},
        "paper": {"model": "FacebookAI/roberta-base", "epochs": 4},
        OWN: {"epochs": 0},
    }
    tasks = {epitome_task(key): f"EPITOME {key.upper()} ({name})" for key, name in MECHANISMS.items()}
    aliases = {
        "post": ["seeker_post", "post", "context"],
        "response": ["response_post", "response", "reply", "text"],
        "level": ["level", "label"],
        "rationales": ["rationales"],
        "post_id": ["sp_id", "post_id"],
        "split": ["split"],
    }
    required = ("post", "response", "level")

    mechanism: Literal["by file name", "ip", "ex", "er"] = "by file name"
    with_post: bool = Field(False, title="A checkpoint from elsewhere reads the post too, as a text pair")

    def task_of(self, file_name: str) -> str:
        words = re.findall("[a-z]+", file_name.casefold())
        named = [key for key, stem in IN_FILE_NAME.items() if {key, stem, f"{stem}s"} & set(words)]
        if self.mechanism in MECHANISMS:
            if named and self.mechanism not in named:
                raise InputError(f"{file_name} is named as data for {named[0]}, not for {self.mechanism}.")
            return epitome_task(self.mechanism)
        if len(named) != 1:
            unclear = f"The name {quoted(file_name)} does not say" if file_name else "No file says"
            raise InputError(f"{unclear} which mechanism this is. Set the mechanism to ip, ex or er.")
        return epitome_task(named[0])

    def example(self, cells: Cells) -> Example:
        if (level := re.sub(r"[.,]0+$", "", cells["level"])) not in LEVELS:
            raise ValueError(f"level {quoted(cells['level'])} is not one of {listed(LEVELS)}")
        text = cells["response"]
        parts = [part.strip() for part in cells.get("rationales", "").split("|") if part.strip()]
        spans = [(text.find(part), text.find(part) + len(part)) for part in parts]
        # Some published rationales are not in their reply word for word. Those replies teach the level only.
        known = "rationales" in cells and all(start >= 0 for start, _ in spans)
        return Example(
            text, cells["post"], level, cells.get("post_id") or cells["post"], spans if known else None
        )

    def reading(self) -> dict[str, bool]:
        return {"two_encoders": True, "with_context": self.with_post}

    def checked_labels(self, labels: list[str]) -> list[str]:
        if len(labels) != len(LEVELS):
            raise InputError(f"An EPITOME classifier has three labels. This one has {listed(labels)}.")
        return labels if sorted(labels) == LEVELS else LEVELS
