"""A simulated rater's answer to a task of each protocol."""

from random import Random
from typing import Any

from benchmarks.workload import Answerer, random_scores


def random_choices(task: Any, random: Random) -> Any:
    return {
        "choices": {key: random.choice([0, 1, "tie"]) for key in ("empathy", "coherence", "informativeness")}
    }


def mark(task: Any, random: Random) -> Any:
    sentence = task["sentences"][2] if random.random() < 0.8 else random.choice(task["sentences"])
    return {"spans": [[sentence["start"], sentence["end"]]]}


ANSWERERS: dict[str, Answerer] = {"rating": random_scores, "ab": random_choices, "cause": mark}
