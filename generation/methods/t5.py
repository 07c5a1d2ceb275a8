"""Replies from the trained T5 models. The system's side comes from reasoning, never from the reference."""

from collections.abc import Iterator, Sequence
from typing import Any, Self

from pydantic import Field

from annotation.corpus.selecting import field_of
from annotation.corpus.splits import SPLIT_NAMES, TRAIN
from annotation.models import Dataset
from generation.causality.commonsense import Inferred, Knowledge, infer
from generation.causality.prompts import before_labels
from generation.causality.queries import about_user, about_users
from generation.causality.retrieval import Retrieval
from generation.causality.t5_training import T5_RECIPES, encoder_texts
from generation.chat.base import ChatModel, Requests
from generation.jobs.progress import Progress
from generation.methods.base import Generator, Input, Loss, Method, Output
from generation.methods.few_shot import FewShotCausality
from generation.methods.local import clean_reply
from generation.models import TrainedModel
from generation.presets import settings_for
from generation.trained import choose_model, fetch_model

FROM_REASONING = ("examples", "prompt", "intent", "reaction")


class T5(Method):
    key = "t5"
    summary = T5_RECIPES[key].summary
    presets = {"small": {}, "paper": {}}

    trained: int | None = Field(None, title="Trained model")
    top_k: int = Field(20, ge=1)
    temperature: float = Field(0.2, ge=0, le=2, description="0 always takes the likeliest token.")
    max_new_tokens: int = Field(40, ge=1, le=512, title="Longest reply, in tokens")
    batch_size: int = Field(32, ge=1, le=512)

    def stored(self, dataset: Dataset) -> TrainedModel:
        return choose_model(dataset.project, self.key, self.trained, dataset)

    def settled(self, dataset: Dataset) -> Self:
        if reasoner := self.reasoner(dataset):
            reasoner.settled(dataset)
        return self.model_copy(update={"trained": self.stored(dataset).pk})

    def caveats(self, dataset: Dataset, items: Sequence[int]) -> list[str]:
        seen = sum(SPLIT_NAMES.get(split.casefold()) == TRAIN for split in field_of(items, "split"))
        own = self.stored(dataset).job.dataset_id == dataset.pk
        return [f"{seen:,} of its {len(items):,} items are of the split that it learned from"] * bool(
            own and seen
        )

    def knowledge(self, dataset: Dataset) -> dict[str, Any]:
        """The commonsense settings that it was trained with."""
        return settings_for(Knowledge, self.stored(dataset).job.spec["settings"])

    def reasoner(self, dataset: Dataset) -> FewShotCausality | None:
        return None

    def load(self, dataset: Dataset, progress: Progress) -> Generator:
        progress.begin("Loading the model")
        return _Loaded(self, dataset, progress)


class T5User(T5):
    key = "t5-user"
    summary = T5_RECIPES[key].summary

    def requests(self, dataset: Dataset, inputs: Sequence[Input], progress: Progress) -> Requests:
        found = Knowledge(**self.knowledge(dataset)).requests_for(about_users(inputs))
        return found or super().requests(dataset, inputs, progress)


class T5UserSystem(Retrieval, ChatModel, T5):
    key = "t5-user-system"
    summary = T5_RECIPES[key].summary
    presets = FewShotCausality.presets

    guide_labels: bool = Field(False, title=FewShotCausality.model_fields["guide_labels"].title)

    def reasoner(self, dataset: Dataset) -> FewShotCausality:
        own = self.model_dump(include={*Retrieval.model_fields, *ChatModel.model_fields, "guide_labels"})
        return FewShotCausality(**self.knowledge(dataset) | own)

    def requests(self, dataset: Dataset, inputs: Sequence[Input], progress: Progress) -> Requests:
        return self.reasoner(dataset).requests(dataset, inputs, progress)


class _Loaded(Generator):
    def __init__(self, settings: T5, dataset: Dataset, progress: Progress) -> None:
        from generation.causality.t5_network import Network
        from generation.loading import vocabulary_of

        self.settings, self.dataset, self.progress = settings, dataset, progress
        self.network = Network.trained(source := fetch_model(stored := settings.stored(dataset), progress))
        self.provenance = {
            "revision": source.revision,
            "vocabulary": vocabulary_of(self.network.tokenizer),
            "training": stored.job.spec["settings"],
        }
        self.details: dict[str, dict[str, Any]] = {}

    def prepare(self, inputs: Sequence[Input], seed: int) -> None:
        chosen, kind = self.settings, T5_RECIPES[self.settings.key]
        inferred, reasoned = Inferred(), {}
        if reasoner := chosen.reasoner(self.dataset):
            (reasoning := reasoner.load(self.dataset, self.progress)).prepare(inputs, seed)
            reasoned = reasoning.outputs
        if kind.reads_user:
            knowledge = Knowledge(**chosen.knowledge(self.dataset))
            inferred = infer(knowledge, self.dataset.project, about_users(inputs), self.progress)
        for one in inputs:
            found = reasoned[one.key].details if reasoned else {}
            own = {name: found[name] for name in FROM_REASONING if name in found}
            own |= {"reasoning": found["raw"], "unreasoned": "intent" not in found} if found else {}
            own["inferred"] = {f"user {query[1]}": inferred[query] for query in about_user(one) if inferred}
            own["encoded"] = encoder_texts(
                one, kind, inferred, own.get("intent", ""), own.get("reaction", "")
            )
            self.details[one.key] = own | {"uninformed": not all(own["inferred"].values())}

    def generate(self, inputs: Sequence[Input], seed: int) -> Iterator[list[Output]]:
        from generation.causality.t5_network import Exchange

        def reply(keys: Sequence[str]) -> list[tuple[str, bool, str]]:
            batch, seeds = (
                [Exchange(self.details[key]["encoded"]) for key in keys],
                [f"{seed}:{key}" for key in keys],
            )
            return self.network.reply(batch, seeds, chosen.max_new_tokens, chosen.top_k, chosen.temperature)

        chosen = self.settings
        order = sorted((one.key for one in inputs), key=lambda key: -len(self.details[key]["encoded"][0]))
        for keys, replies in self.progress.batches(order, chosen.batch_size, reply):
            yield [
                Output(
                    key,
                    clean_reply(before_labels(raw), cut_off),
                    self.details[key] | {"raw": raw, "cut_off": cut_off, "emotion": emotion},
                )
                for key, (raw, cut_off, emotion) in zip(keys, replies, strict=True)
            ]

    def losses(self, replies: Sequence[tuple[Input, str]]) -> Iterator[list[Loss]]:
        import torch

        from generation.causality.t5_network import Exchange

        def measure(batch: Sequence[Exchange]) -> list[Loss]:
            with torch.inference_mode():
                sums, tokens, _, _ = self.network.losses(batch, with_end=False)
            return list(zip(sums.tolist(), tokens, strict=True))

        exchanges = [Exchange(self.details[one.key]["encoded"], text) for one, text in replies]
        return (found for _, found in self.progress.batches(exchanges, self.settings.batch_size, measure))
