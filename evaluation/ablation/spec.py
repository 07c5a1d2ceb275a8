from typing import Any, ClassVar, Literal

from pydantic import Field

from annotation.corpus.filters import Settings
from evaluation.experiments import ExperimentName
from generation.causes.sources import CauseChoice
from generation.figurative.detection import Detection
from generation.lora.recipes import LORA_RECIPES, LoraCause, LoraFigurative, LoraPlain, Tuning
from generation.methods.lora import Plain
from generation.methods.zero_shot import ZeroShot
from generation.presets import settings_for

CONTROL = "random-cause control"


class Ablation(CauseChoice, Detection, Tuning):
    """What the systems of an ablation share. Its fields yield its form."""

    key: ClassVar[str] = "ablation"
    presets: ClassVar[dict[str, dict[str, Any]]] = {
        preset: own | {"generation_batch": decoding.batch_size}
        for preset, own in LoraFigurative.presets.items()
        for decoding in [Plain(**Plain.presets[preset])]
    }

    control: bool = Field(True, title="Add a control, with cause tags on random sentences")
    test_causes: Literal["same", "predicted"] = Field(
        "same", title="Causes of held-out posts", description="same takes them from where training does."
    )
    test_posts: int | None = Field(
        None, ge=1, title="Held-out posts to reply to", description="A seeded sample. Empty takes all."
    )
    max_new_tokens: int = Plain.model_fields["max_new_tokens"]  # type: ignore[assignment]
    temperature: float = Plain.model_fields["temperature"]  # type: ignore[assignment]
    generation_batch: int = Field(ge=1, le=512)

    def recipes(self) -> dict[str, LoraPlain]:
        """By label. All learn from the same pairs, so those without marked causes are left out of each."""
        shared = self.model_dump() | {"pairs": "all" if self.causes == "predicted" else self.causes}
        found = {key: kind.model_validate(settings_for(kind, shared)) for key, kind in LORA_RECIPES.items()}
        if self.control:
            found[CONTROL] = found[LoraCause.key].model_copy(update={"random_causes": True})
        return found

    def generating(self) -> dict[str, Any]:
        """For every method. Zero-shot gets the plain adapter's instruction, as in the paper."""
        shared = self.model_dump(
            include={"model", "four_bit", "max_new_tokens", "temperature", "cause_detector"}
        )
        return shared | {
            "batch_size": self.generation_batch,
            "instruction": LoraPlain.model_fields["instruction"].default,
            "causes": "auto" if self.test_causes == "same" else self.test_causes,
        }


class AblationSpec(Settings):
    name: ExperimentName
    settings: Ablation

    def systems(self) -> dict[str, str]:
        """Their names, by label."""
        labels = [ZeroShot.key, *LORA_RECIPES, *[CONTROL] * self.settings.control]
        return {label: f"{self.name} {label}" for label in labels}
