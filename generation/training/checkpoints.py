"""All that training needs to go on, saved as safetensors and JSON."""

import shutil
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import orjson
import torch
from safetensors.torch import load_file, save_file

from generation import storage
from generation.jobs.attempt import Attempt
from generation.models import Bundle

TENSORS, POSITION = "state.safetensors", "position.json"
PLAIN = ("step", "curve", "recent", "best_epoch", "best_merit")
WEIGHT_DECAY = 0.01
ADAMW = partial(torch.optim.AdamW, weight_decay=WEIGHT_DECAY, fused=True)


class State:
    def __init__(self, model: Any, optimizer: Callable[[Any], Any]) -> None:
        self.weights = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
        self.optimizer = optimizer(list(self.weights.values()))
        self.best: dict[str, Any] = {}
        self.step = self.best_epoch = 0
        self.best_merit = 0.0
        self.curve: list[list[float | None]] = []
        self.recent: list[float] = []  # the losses since the curve's last point

    def update(self, loss: float, learning_rate: float) -> None:
        torch.nn.utils.clip_grad_norm_(self.weights.values(), 1.0)
        self.optimizer.param_groups[0]["lr"] = learning_rate
        self.optimizer.step()
        self.step += 1
        self.recent.append(loss)

    def plot(self, validation: float | None) -> None:
        self.curve.append([self.step, fmean(self.recent), validation])
        self.recent = []

    def keep_if_best(self, epoch: int, merit: float) -> None:
        if not self.best or merit > self.best_merit:
            self.best_epoch, self.best_merit = epoch, merit
            self.best = {name: weight.detach().to("cpu", copy=True) for name, weight in self.weights.items()}

    def restore_best(self) -> None:
        self._set(self.best)

    def _set(self, weights: dict[str, Any]) -> None:
        with torch.no_grad():
            for name, weight in self.weights.items():
                weight.copy_(weights[name])

    def save(self, attempt: Attempt) -> None:
        groups = {"now": self.weights, "best": self.best}
        groups |= {
            str(n): self.optimizer.state.get(weight, {}) for n, weight in enumerate(self.weights.values())
        }
        # Copies, since 8-bit AdamW shares its tables between weights. It counts its steps in a plain integer.
        tensors = {
            f"{group}/{name}": torch.as_tensor(value).detach().to("cpu", copy=True)
            for group, own in groups.items()
            for name, value in own.items()
        }
        with tempfile.TemporaryDirectory(dir=attempt.scratch) as folder:
            save_file(tensors, Path(folder, TENSORS))
            Path(folder, POSITION).write_bytes(orjson.dumps({name: getattr(self, name) for name in PLAIN}))
            with (
                storage.storing(Path(folder), Bundle.Role.CHECKPOINT) as bundle,
                attempt.saving(self.step, losses=self.curve),
            ):
                storage.attach(bundle, attempt.job)

    def resume(self, attempt: Attempt) -> None:
        if (bundle := attempt.job.bundles.filter(role=Bundle.Role.CHECKPOINT).first()) is None:
            return
        folder = storage.fetch(bundle, attempt.scratch)
        groups: dict[str, dict[str, Any]] = {}
        for key, tensor in load_file(folder / TENSORS).items():
            group, name = key.split("/", 1)
            groups.setdefault(group, {})[name] = tensor.clone()
        vars(self).update(orjson.loads((folder / POSITION).read_bytes()))
        shutil.rmtree(folder)
        self._set(groups.pop("now"))
        self.best = groups.pop("best", {})
        for n, weight in enumerate(self.weights.values()):
            self.optimizer.state[weight] = {
                name: int(value) if value.dtype == torch.long else value.to(weight.device)
                for name, value in groups.get(str(n), {}).items()
            }
