"""Replies from the LoRA adapters. Whatever a run knows beyond the post itself, its tables say."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

from pydantic import Field

from annotation.bulk import in_parts
from annotation.causes.marks import Span
from annotation.corpus.filters import Selection
from annotation.corpus.selecting import field_of, matching, splits
from annotation.errors import InputError
from annotation.models import Dataset
from generation.causes.sources import CauseSource, Source, union
from generation.jobs.progress import Progress
from generation.lora.examples import recipe_of
from generation.lora.posts import post_prompt, sentences_of
from generation.lora.recipes import LORA_RECIPES
from generation.lora.splitting import text_keys
from generation.methods.base import Generator, Input
from generation.methods.local import LocalGenerator, LocalMethod
from generation.models import TrainedModel
from generation.trained import choose_model, fetch_model

if TYPE_CHECKING:
    from generation.prompting import Prompt


class Plain(LocalMethod):
    key = "lora-plain"
    summary = LORA_RECIPES[key].summary
    presets = {"small": {"batch_size": 64}, "paper": {"batch_size": 16}}

    # The paper states neither of these two.
    max_new_tokens: int = Field(128, ge=1, le=2048, title="Longest reply, in tokens")
    temperature: float = Field(0.7, ge=0, le=2, description="0 always takes the likeliest token.")
    trained: int | None = Field(None, title="Adapter")

    def stored(self, dataset: Dataset) -> TrainedModel:
        return choose_model(dataset.project, self.key, self.trained, dataset)

    def settled(self, dataset: Dataset) -> Self:
        return self.model_copy(update={"trained": self.stored(dataset).pk})

    def held_out(self, dataset: Dataset, selection: Selection) -> Selection:
        job = self.stored(dataset).job
        if job.dataset_id == dataset.pk and not (selection.sample or selection.filter.split):
            selection = selection.model_copy(update={"sample": recipe_of(job).held_out(dataset).sample})
            if not matching(dataset, selection.held_out(splits(dataset))).exists():
                raise InputError(
                    "None of those posts is held out. To take posts that the adapter was trained on, add "
                    "--split all, or choose a saved sample."
                )
        return super().held_out(dataset, selection)

    def caveats(self, dataset: Dataset, items: Sequence[int]) -> list[str]:
        """Posts are compared by their text, so a copy in another dataset counts too."""
        learned = set(text_keys(self.stored(dataset).job.items))
        seen = sum(key in learned for key in text_keys(items))
        return [f"trained on {seen:,} of its {len(items):,} items"] * bool(seen)

    def load(self, dataset: Dataset, progress: Progress) -> Generator:
        return _Loaded(self, dataset, progress)


class Figurative(Plain):
    key = "lora-figurative"
    summary = LORA_RECIPES[key].summary


class Cause(CauseSource, Plain):
    key = "lora-cause"
    summary = LORA_RECIPES[key].summary

    causes: Source = Field(
        "auto", description="auto is as in training. Gold and imported causes label the run in every table."
    )

    def settled(self, dataset: Dataset) -> Self:
        trained = self.stored(dataset).job.spec["settings"]
        changes = {"random_causes": self.random_causes or trained["random_causes"]}
        if self.causes == "auto":
            changes |= {"causes": trained["causes"]}
            changes |= {"cause_detector": self.cause_detector or trained["cause_detector"]}
        try:
            return super().settled(dataset).model_copy(update=changes).with_causes(dataset)
        except InputError as error:
            raise InputError(f"{error} Or change the setting causes.") from None

    def caveats(self, dataset: Dataset, items: Sequence[int]) -> list[str]:
        return self.cause_caveats(dataset, set(field_of(items, "key"))) + super().caveats(dataset, items)


class Combined(Cause):
    key = "lora-combined"
    summary = LORA_RECIPES[key].summary


class _Loaded(LocalGenerator):
    def __init__(self, settings: Plain, dataset: Dataset, progress: Progress) -> None:
        stored = settings.stored(dataset)
        self.settings, self.dataset, self.recipe = settings, dataset, recipe_of(stored.job)
        # An adapter fits only the very weights that it was trained on.
        name = self.recipe.model
        progress.provenance.setdefault("models", {})[name] = stored.job.provenance["models"][name]
        adapter = fetch_model(stored, progress)
        super().__init__(settings, name, self.recipe.four_bit, adapter, progress)
        self.provenance |= {"revision": adapter.revision, "training": stored.job.spec["settings"]}
        self.contexts: dict[str, str] = {}
        self.causes: dict[str, list[Span]] | None = None

    def prepare(self, inputs: Sequence[Input], seed: int) -> None:
        """Causes are offsets into the stored text. A typed message has none but itself."""
        self.contexts = {one.key: "\n".join(turn["text"] for turn in one.turns) for one in inputs}
        for keys in in_parts(list(self.contexts)):
            self.contexts |= dict(self.dataset.items.filter(key__in=keys).values_list("key", "context"))
        if isinstance(self.settings, CauseSource):
            found = self.settings.causes_of(self.dataset, self.contexts, self.recipe.seed)
            self.causes = {key: union(by_reply) for key, by_reply in found.items()}

    def prompt(self, one: Input, reserve: int) -> tuple[Prompt, dict[str, Any]]:
        causes = (self.causes or {}).get(one.key, [])
        sentences = sentences_of(self.contexts[one.key], self.dataset.kind, causes)
        most = min(self.recipe.prompt_tokens, self.model.context - reserve)
        prompt, lost_causes = post_prompt(self.model, self.recipe.instruction, sentences, most)
        return prompt, {} if self.causes is None else {"lost_causes": lost_causes, "no_causes": not causes}
