"""The training loop. Transformers' Trainer resumes from pickles, which this site never loads.

Every step's batch and random numbers follow from the seed and the step's number, so a job that resumes ends
with the same weights as one that was never stopped.
"""

import math
import random
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

import torch

from annotation.errors import InputError
from generation.jobs.attempt import Attempt
from generation.training.checkpoints import ADAMW, State
from generation.training.settings import TrainingSettings

WARM_UP = 0.1  # of all steps
POOL = 20  # batches whose examples are sorted by length together, to save padding
CURVE_POINTS = 100
SAVE_SECONDS = 120


@dataclass(frozen=True)
class Objective:
    model: Any
    lengths: Sequence[int]  # of each training example
    loss: Callable[[Sequence[int]], Any]  # summed over the examples with these indexes
    validate: Callable[[], tuple[float, float]]  # the loss, and a merit by which the best epoch is chosen
    merit: str
    sign: int = 1  # -1 if a lower merit is better
    optimizer: Callable[[Any], Any] = ADAMW  # from the weights to train
    pass_tokens: float = math.inf  # a batch with more is summed in even parts
    per: str = "example"  # what the validation loss is a mean over


def fit(attempt: Attempt, objective: Objective, settings: TrainingSettings) -> tuple[int, float]:
    """Leaves the model with its best epoch's weights, and returns that epoch and its merit."""
    state = State(objective.model, objective.optimizer)
    state.resume(attempt)
    per_epoch = math.ceil(len(objective.lengths) / settings.batch_size)
    steps = per_epoch * settings.epochs
    attempt.begin("Training", steps, "step", state.step)
    attempt.record(losses=state.curve)
    saved = time.monotonic()
    for batch in islice(_batches(objective.lengths, settings), state.step, None):
        rate = min((state.step + 1) / (WARM_UP * steps), (steps - state.step) / ((1 - WARM_UP) * steps), 1)
        seed = settings.seed * 1_000_003 + state.step
        loss = attempt.within_memory(settings.batch_size, partial(_gradients, objective, batch, seed))
        if not math.isfinite(loss):
            raise InputError(f"The loss became {loss} at step {state.step + 1}. Lower the learning rate.")
        state.update(loss, rate * settings.learning_rate)
        epoch, into_epoch = divmod(state.step, per_epoch)
        if not into_epoch:
            objective.model.eval()
            validation, merit = objective.validate()
            found = f"validation loss {validation:.3f} per {objective.per}, {objective.merit} {merit:.3f}"
            attempt.log(f"Epoch {epoch}: {found}.")
            state.plot(validation)
            state.keep_if_best(epoch, objective.sign * merit)
        elif state.step % math.ceil(steps / CURVE_POINTS) == 0:
            state.plot(None)
            attempt.record(losses=state.curve)
        if not into_epoch or time.monotonic() - saved > SAVE_SECONDS:
            state.save(attempt)
            saved = time.monotonic()
        attempt.advance(state.step)
    state.restore_best()
    objective.model.eval()
    return state.best_epoch, objective.sign * state.best_merit


def perplexity_of(loss: float, tokens: int) -> float:
    """From the tokens' summed loss. That of a model that has diverged stays within a float."""
    return math.exp(min(loss / tokens, 700))


def _batches(lengths: Sequence[int], settings: TrainingSettings) -> Iterator[list[int]]:
    size = settings.batch_size
    for epoch in range(settings.epochs):
        shuffler = random.Random(f"{settings.seed}:{epoch}")
        order = shuffler.sample(range(len(lengths)), len(lengths))
        for start in range(0, len(order), size * POOL):
            order[start : start + size * POOL] = sorted(
                order[start : start + size * POOL], key=lengths.__getitem__
            )
        batches = [order[start : start + size] for start in range(0, len(order), size)]
        yield from shuffler.sample(batches, len(batches))


def _gradients(objective: Objective, batch: Sequence[int], seed: int, at_once: int) -> float:
    """With less memory the batch is summed in parts, so the update stays that of the whole batch."""
    torch.manual_seed(seed)
    objective.model.train()
    objective.model.zero_grad()
    total, tokens = 0.0, sum(objective.lengths[index] for index in batch)
    at_once = min(at_once, math.ceil(len(batch) / max(1, math.ceil(tokens / objective.pass_tokens))))
    for start in range(0, len(batch), at_once):
        loss = objective.loss(batch[start : start + at_once]) / len(batch)
        loss.backward()
        total += loss.item()
    return total
