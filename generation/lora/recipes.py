"""The four variants, and the settings that they are trained with."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, ClassVar, Literal

from django.db.models import QuerySet
from pydantic import Field

from annotation.bulk import in_parts
from annotation.corpus.splits import TRAIN, VALIDATION
from annotation.errors import InputError, quoted
from annotation.models import Dataset, Response
from annotation.models.corpus import reply_id
from annotation.names import REFERENCE, Text
from generation.causes.sources import CauseSource, Marked, marked_causes
from generation.figurative.detection import Detection, untagged
from generation.jobs.creating import create_job
from generation.locations import LOCATION_HELP, Location
from generation.lora.splitting import Post, Splitting
from generation.models import Job
from generation.training.recipe import Material, Trainer
from generation.training.settings import TrainingSettings

KIND, PREVIEW = "lora", "training-text"
SMALL_MODEL, PAPER_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct", "meta-llama/Meta-Llama-3-8B"
PAPER_NOTE = (
    "LLaMA-3-8B needs its licence accepted on Hugging Face, HF_TOKEN in the worker's environment, and a GPU "
    "with about 12 GB. The job checks the licence and the memory before it downloads the weights."
)
PLAIN_INSTRUCTION = "Read this post, and write an empathetic reply."
LONG_TEXT: dict[str, Any] = {"multiline": True}

Pair = tuple[int, list[Any]]  # a reference's id, and its causes in the post


class Tuning(Splitting, TrainingSettings):
    """What all variants share, and so what an ablation holds equal."""

    presets: ClassVar[dict[str, dict[str, Any]]] = {
        "small": {"model": SMALL_MODEL, "learning_rate": 1e-3, "batch_size": 8, "epochs": 1, "examples": 400},
        "paper": {
            "model": PAPER_MODEL,
            "learning_rate": 5e-5,
            "batch_size": 1,
            "epochs": 3,
            "recompute": True,
        },
    }
    notes: ClassVar[dict[str, str]] = {"paper": PAPER_NOTE}

    model: Location = Field(min_length=1, description=LOCATION_HELP)
    epochs: int = Field(3, ge=1, le=100, description="The one with the lowest validation loss is kept.")
    seed: int = Field(1, ge=0, lt=2**32, description="Decides the order and the starting weights.")
    examples: int | None = Field(
        None, ge=1, title="Training pairs", description="A seeded sample. Empty takes all."
    )
    rank: int = Field(16, ge=1, le=512, title="LoRA rank")
    alpha: int = Field(16, ge=1, le=4096, title="LoRA alpha")
    dropout: float = Field(0, ge=0, le=0.9, title="LoRA dropout")
    prompt_tokens: int = Field(1024, ge=32, le=4096, title="Longest prompt, in tokens")
    reply_tokens: int = Field(256, ge=8, le=2048, title="Longest training reply, in tokens")
    four_bit: bool = Field(True, title="Load the model in 4 bits (NF4)")
    recompute: bool = Field(False, title="Recompute activations: slower, but needs less memory")


class LoraPlain(Tuning, Trainer):
    key = "lora-plain"
    title = "plain LoRA adapter"
    summary = "A causal language model, fine-tuned on posts and their replies."
    data_help = (
        "It learns from the dataset's references. The test split, or else a fifth of the posts, is held out, "
        "and a tenth of the rest validates."
    )
    tasks = {key: "LoRA adapter, plain"}
    takes_dataset = True
    previews = True

    instruction: Text = Field(PLAIN_INSTRUCTION, min_length=1, json_schema_extra=LONG_TEXT)
    pairs: Literal["all", "gold", "imported"] = Field(
        "all", description="gold or imported takes only the pairs that have such causes."
    )

    def create_jobs(self, material: Material, queue: str) -> list[Job]:
        return [self.job_for(material.only_dataset(self.key), queue)]

    def create_preview(self, material: Material, queue: str) -> Job:
        return self.job_for(material.only_dataset(self.key), queue, PREVIEW)

    def job_for(self, dataset: Dataset, queue: str, kind: str = KIND) -> Job:
        """The pairs and their causes are fixed here, so a job that resumes learns from the same."""
        recipe = self.with_causes(dataset) if isinstance(self, CauseSource) else self
        data = recipe.training_pairs(dataset)
        if isinstance(recipe, Detection) and any(untagged(own).exists() for own in references_of(data)):
            recipe.with_detector(dataset.project)
        title = (
            f"Train: {self.tasks[self.key]}" if kind == KIND else f"Preview the training text of {self.key}"
        )
        fields = {
            "spec": {"method": self.key, "settings": recipe.model_dump()},
            "items": items_of(data),
        }
        return create_job(dataset.project, queue, data, dataset=dataset, kind=kind, title=title, **fields)

    def training_pairs(self, dataset: Dataset) -> dict[str, Any]:
        parts = self.parts(dataset)
        posts = {post.key: post.text for post in parts.train + parts.validation}
        causes: Marked = {key: {"": []} for key in posts}
        if isinstance(self, CauseSource):
            causes = self.causes_of(dataset, posts, self.seed)
        required = [] if self.pairs == "all" else [marked_causes(dataset, self.pairs)]
        replies = defaultdict(list)
        references = Response.objects.filter(system__dataset=dataset, system__name=REFERENCE).order_by(
            "number"
        )
        for pk, item, key, number in references.values_list("pk", "item", "key", "number"):
            replies[item].append((pk, reply_id(key, number)))

        def pairs_of(own: Sequence[Post]) -> list[Pair]:
            return [
                (pk, spans)
                for post in own
                for pk, reply in replies[post.pk]
                if (spans := _of_pair(causes, post.key, reply)) is not None
                and all(_of_pair(marked, post.key, reply) is not None for marked in required)
            ]

        train, validation = pairs_of(parts.train), pairs_of(parts.validation)
        if not train or not validation:
            raise InputError(
                f"Too few pairs of {quoted(dataset.name)} have such causes: {len(train)} to train on, and "
                f"{len(validation)} to validate on. Mark more, or choose predicted causes."
            )
        everything = sum(len(replies[post.pk]) for post in parts.train + parts.validation)
        return {
            TRAIN: train[: self.examples],
            VALIDATION: validation[: self.examples and max(self.examples // 8, 1)],
            "held_out": len(parts.test),
            "repeated": parts.repeated,
            "without_causes": everything - len(train) - len(validation),
        }


def references_of(pairs: dict[str, Any]) -> list[QuerySet[Response]]:
    """Of `training_pairs`, a query's worth at a time."""
    ids = [pk for part in (TRAIN, VALIDATION) for pk, _ in pairs[part]]
    return [Response.objects.filter(pk__in=part) for part in in_parts(ids)]


def items_of(pairs: dict[str, Any]) -> list[int]:
    return sorted({item for own in references_of(pairs) for item in own.values_list("item", flat=True)})


def _of_pair(marked: Marked, key: str, reply: str) -> list[Any] | None:
    own = marked.get(key, {})
    return own.get(reply, own.get(""))


class LoraCause(CauseSource, LoraPlain):
    key = "lora-cause"
    title = "LoRA adapter with causes"
    summary = "The sentences of the post that prompted the reply are tagged as causes."
    tasks = {key: "LoRA adapter with causes"}

    instruction: Text = Field(
        "Read this post, and write an empathetic reply to the particular worries in its <cause> tags.",
        min_length=1,
        json_schema_extra=LONG_TEXT,
    )


class LoraFigurative(Detection, LoraPlain):
    key = "lora-figurative"
    title = "LoRA adapter with figurative language"
    summary = "The idioms, metaphors and hyperbole of the replies that it learns from are tagged."
    tasks = {key: "LoRA adapter with figurative language"}
    presets = {name: own | Detection.presets[name] for name, own in Tuning.presets.items()}

    instruction: Text = Field(
        "Read this post, and write an empathetic reply. Where it fits, use an <idiom>, a <metaphor> or a "
        "<hyperbole>.",
        min_length=1,
        json_schema_extra=LONG_TEXT,
    )


class LoraCombined(CauseSource, LoraFigurative):
    key = "lora-combined"
    title = "combined LoRA adapter"
    summary = "Causes are tagged in the post, and figurative language in the reply."
    tasks = {key: "LoRA adapter with causes and figurative language"}

    instruction: Text = Field(
        "Read this post, and write an empathetic reply to the worries in its <cause> tags. Lean heavily on "
        "figurative language: above all <idiom> and <metaphor>, to give the most comfort, and also "
        "<hyperbole>.",
        min_length=1,
        json_schema_extra=LONG_TEXT,
    )


LORA_RECIPES: dict[str, type[LoraPlain]] = {
    one.key: one for one in (LoraPlain, LoraCause, LoraFigurative, LoraCombined)
}
