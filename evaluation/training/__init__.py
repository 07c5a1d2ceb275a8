"""Everything that `train` and the Models page can build. A new one is a module and an entry here."""

from evaluation.classifiers import RECIPES
from evaluation.figurative.training import FigurativeDetector
from generation.causality.atomic import Commonsense
from generation.causality.t5_training import T5_RECIPES
from generation.lora.recipes import LORA_RECIPES
from generation.training.recipe import Trainer

TRAINERS: dict[str, type[Trainer]] = {
    **RECIPES,
    Commonsense.key: Commonsense,
    **T5_RECIPES,
    FigurativeDetector.key: FigurativeDetector,
    **LORA_RECIPES,
}
TASKS = {task: title for trainer in TRAINERS.values() for task, title in trainer.tasks.items()}
