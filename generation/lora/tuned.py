"""A causal model with a fresh LoRA adapter. Importing this needs the `models` extra."""

import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch
from bitsandbytes.optim import AdamW8bit
from peft import LoraConfig, get_peft_model
from peft.tuners.lora import Linear

from generation.causal_model import CausalModel
from generation.devices import reuse_freed_memory
from generation.jobs.progress import Progress
from generation.locations import Located
from generation.lora.recipes import Tuning
from generation.prompting import Exchange
from generation.training.checkpoints import WEIGHT_DECAY
from generation.training.loop import Objective, perplexity_of

ADAPTER = "default"
MEASURING_BATCH = 8
CPU_PASS_TOKENS = 1024  # a CPU gains nothing from more, and pays for their padding and their memory


class InPlace(Linear):  # type: ignore[misc]
    """Adds the adapter's part within its own matrix product. peft takes two more passes over the output."""

    def forward(self, states: Any) -> Any:
        rows = states.flatten(0, -2)
        narrow = self.lora_A[ADAPTER](self.lora_dropout[ADAPTER](rows))
        output = self.base_layer(rows).addmm_(
            narrow, self.lora_B[ADAPTER].weight.T, alpha=self.scaling[ADAPTER]
        )
        return output.unflatten(0, states.shape[:-1])


class Tuned(CausalModel):
    def __init__(self, source: Located, recipe: Tuning, progress: Progress) -> None:
        super().__init__(source, recipe.four_bit)
        self.progress = progress
        # Every linear layer of the blocks, as in the paper's framework. peft's default is two of the seven.
        shape = {"r": recipe.rank, "lora_alpha": recipe.alpha, "lora_dropout": recipe.dropout}
        config = LoraConfig("CAUSAL_LM", target_modules="all-linear", **shape)
        if recipe.recompute:
            self.base.activation_checkpointing_enable({"use_reentrant": False})
        elif recipe.four_bit and self.device == "cpu" and self.has_room_to_unpack():
            # The same NF4 values, unpacked once and not in every pass.
            self.base = self.base.dequantize(torch.float32)
            config._register_custom_module({torch.nn.Linear: InPlace})
            reuse_freed_memory()
        torch.manual_seed(recipe.seed)
        self.model = get_peft_model(self.base, config)

    def objective(self, train: Sequence[Exchange], validation: Sequence[Exchange]) -> Objective:
        """Every token weighs the same, whatever the length of the replies in its batch."""
        usual = sum(len(reply) for _, reply in train) / len(train)

        def loss(indexes: Sequence[int]) -> Any:
            with torch.autocast(self.device, torch.bfloat16, enabled=self.base.dtype == torch.bfloat16):
                losses = self.token_losses([train[index] for index in indexes])
            # The gradient of the weighted sum, with the value of the mean, which the curve can compare.
            weighted = losses.sum() / usual
            return weighted + (losses.mean() * len(indexes) - weighted).detach()

        def validate() -> tuple[float, float]:
            return math.log(found := self.perplexity(validation)), found

        lengths = [len(prompt) + len(reply) for prompt, reply in train]
        optimizer = partial(AdamW8bit, weight_decay=WEIGHT_DECAY)
        limit = CPU_PASS_TOKENS if self.device == "cpu" else math.inf
        return Objective(self.model, lengths, loss, validate, "perplexity", -1, optimizer, limit, "token")

    def perplexity(self, exchanges: Sequence[Exchange]) -> float:
        self.model.eval()
        in_order = sorted(exchanges, key=lambda one: -sum(map(len, one)))
        found = [
            one for _, own in self.progress.batches(in_order, MEASURING_BATCH, self.losses) for one in own
        ]
        return perplexity_of(sum(loss for loss, _ in found), sum(tokens for _, tokens in found))

    def save(self, folder: Path) -> None:
        """In peft's format. It names the base model as the user did, not by this machine's copy of it."""
        config, on_hub = self.model.peft_config[ADAPTER], not Path(self.source.name).is_absolute()
        config.base_model_name_or_path = self.source.name.partition("@")[0] if on_hub else self.source.name
        config.revision = self.source.revision if on_hub else None
        self.model.save_pretrained(folder, save_embedding_layers=False)
        (folder / "README.md").unlink()  # peft's empty model card
