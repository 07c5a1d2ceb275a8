from typing import Annotated, Any, ClassVar

from pydantic import Field, field_validator

from annotation.corpus.filters import Selection, Settings
from evaluation.experiments import ExperimentName
from evaluation.metrics.bertscore import DEFAULT_MODEL
from generation.causality.commonsense import Knowledge
from generation.causality.retrieval import Retrieval
from generation.causality.t5_training import T5_RECIPES, T5Recipe
from generation.chat.base import ChatModel
from generation.locations import Location
from generation.methods.few_shot import FewShot, FewShotCausality
from generation.presets import among, settings_for

CHAT_METHODS = [FewShot.key, FewShotCausality.key]
ALL_METHODS = [*CHAT_METHODS, *T5_RECIPES]
KS = range(2, 7)
T5_PREFIX = "t5_"


class Comparison(Knowledge, ChatModel):
    """What the methods of a comparison share. Its fields yield its form."""

    key: ClassVar[str] = "causality"
    presets: ClassVar[dict[str, dict[str, Any]]] = {
        preset: FewShot.presets[preset] | {T5_PREFIX + name: value for name, value in own.items()}
        for preset, own in T5Recipe.presets.items()
    }

    guide_labels: bool = Field(False, title=FewShot.model_fields["guide_labels"].title)
    encoder: Location = Field(Retrieval().encoder, min_length=1, description="For retrieval.")
    t5_model: Location = Field(min_length=1, title="T5 model")
    t5_examples: int | None = Field(None, ge=1, title="T5 training items", description="Empty takes all.")
    t5_epochs: int = Field(ge=1, le=1000, title="T5 epochs")
    t5_learning_rate: float = Field(gt=0, le=1, title="T5 learning rate")
    t5_pretrained: bool = Field(True, title="T5 starts from pretrained weights")
    bertscore_model: Location = Field(DEFAULT_MODEL, min_length=1, title="BERTScore model")
    bertscore_layer: int | None = Field(
        None, ge=1, title="BERTScore layer", description="By default the usual one."
    )

    def t5_recipe(self, key: str, seed: int) -> T5Recipe:
        own = {name.removeprefix(T5_PREFIX): value for name, value in self if name.startswith(T5_PREFIX)}
        kind = T5_RECIPES[key]
        return kind.model_validate(settings_for(kind, self.model_dump() | own | {"seed": seed}))


class ComparisonSpec(Settings):
    name: ExperimentName
    preset: str
    methods: list[str] = Field(ALL_METHODS, min_length=1)
    ks: list[Annotated[int, Field(ge=KS[0], le=KS[-1])]] = Field([2], min_length=1)
    settings: Comparison
    selection: Selection = Selection()

    @field_validator("methods")
    @classmethod
    def _known(cls, names: list[str]) -> list[str]:
        return among(ALL_METHODS, names)

    @field_validator("ks")
    @classmethod
    def _in_order(cls, ks: list[int]) -> list[int]:
        return sorted(set(ks))

    def runs(self) -> dict[str, tuple[str, int]]:
        """Each run's method and k, by its label. The T5 with reasoning takes the first k."""
        swept = {
            f"{method} k={k}": (method, k)
            for k in self.ks
            for method in self.methods
            if method in CHAT_METHODS
        }
        return swept | {method: (method, self.ks[0]) for method in self.methods if method in T5_RECIPES}

    def system(self, label: str) -> str:
        return f"{self.name} {label}"
