"""Everything that `train` and the Models page can build. A new one is a module and an entry here."""

from evaluation.classifiers import RECIPES
from evaluation.figurative.training import FigurativeDetector
from generation.causality.atomic import Commonsense
from generation.causality.t5_training import T5_RECIPES
from generation.lora.recipes import LORA_RECIPES
from generation.training.recipe import Trainer

BY_PURPOSE: dict[str, list[type[Trainer]]] = {
    "For the metrics": [*RECIPES.values()],
    "For the causality methods": [Commonsense, *T5_RECIPES.values()],
    "For the LoRA methods": [FigurativeDetector, *LORA_RECIPES.values()],
}
TRAINERS = {trainer.key: trainer for own in BY_PURPOSE.values() for trainer in own}
TASKS = {task: title for trainer in TRAINERS.values() for task, title in trainer.tasks.items()}
