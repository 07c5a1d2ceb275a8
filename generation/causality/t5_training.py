"""Trains the T5 models on a dataset's training split."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import Field

from annotation.corpus.conversations import conversations
from annotation.corpus.filters import draw_rank
from annotation.corpus.splits import TRAIN, VALIDATION
from annotation.corpus.turns import turns
from annotation.errors import InputError
from annotation.models import Dataset
from generation.causality import prompts
from generation.causality.commonsense import Inferred, Knowledge, Query, infer
from generation.causality.queries import about_reply, about_user
from generation.causality.retrieval import references_in
from generation.chat.base import Requests
from generation.jobs.attempt import Attempt
from generation.jobs.creating import create_job
from generation.methods.base import Input
from generation.models import Job
from generation.trained import store_model
from generation.training.recipe import Material, Trainer

if TYPE_CHECKING:
    from generation.causality.t5_network import Exchange

KIND = "t5"
MEASURING_BATCH = 32
Row = tuple[Input, str, str]  # with its reply and its emotion


class T5Recipe(Trainer):
    key = "t5"
    title = "T5 model"
    summary = "T5 with an emotion head replies from the conversation alone."
    data_help = (
        "It learns from the dataset's train split, and is validated on its valid split or a tenth of train."
    )
    presets = {
        "small": {"model": "google-t5/t5-small", "learning_rate": 5e-4, "epochs": 1, "examples": 1000},
        "paper": {"model": "google-t5/t5-small", "learning_rate": 1e-5, "epochs": 10, "pretrained": False},
    }
    tasks = {key: "T5"}
    takes_dataset = True
    reads_user: ClassVar[bool] = False  # what the user wants and feels
    reads_system: ClassVar[bool] = False  # the system's intent and reaction

    epochs: int = Field(
        1, ge=1, le=1000, description="The one with the lowest validation perplexity is kept."
    )
    batch_size: int = Field(8, ge=1, le=1024)
    examples: int | None = Field(
        None, ge=1, description="A seeded sample of the training items. Empty takes all."
    )
    pretrained: bool = Field(True, title="Start from pretrained weights; the paper starts at random")

    def create_jobs(self, material: Material, queue: str) -> list[Job]:
        return [self.job_for(material.only_dataset(self.key), queue)]

    def job_for(self, dataset: Dataset, queue: str) -> Job:
        references_in(dataset, TRAIN)
        settled = self.with_source(dataset.project, None) if isinstance(self, Knowledge) else self
        spec, title = {"method": self.key, "settings": settled.model_dump()}, f"Train: {self.tasks[self.key]}"
        return create_job(dataset.project, queue, dataset=dataset, kind=KIND, title=title, spec=spec)


class T5UserRecipe(Knowledge, T5Recipe):
    key = "t5-user"
    title = "T5 model with user causality"
    summary = "A second encoder reads what the user wants and feels."
    tasks = {key: "T5 with user causality"}
    reads_user = True


class T5UserSystemRecipe(T5UserRecipe):
    key = "t5-user-system"
    title = "T5 model with user and system causality"
    summary = (
        "A third encoder reads the reply's intent and feeling, which a chat model reasons out at test time."
    )
    tasks = {key: "T5 with user and system causality"}
    reads_system = True


T5_RECIPES: dict[str, type[T5Recipe]] = {one.key: one for one in (T5Recipe, T5UserRecipe, T5UserSystemRecipe)}


def encoder_texts(
    one: Input, kind: type[T5Recipe], inferred: Inferred, intent: str = "", reaction: str = ""
) -> list[str]:
    texts = [prompts.transcript(one.turns)]
    if kind.reads_user:
        texts.append(prompts.user_knowledge(*map(inferred.__getitem__, about_user(one))))
    if kind.reads_system:
        texts.append(prompts.system_knowledge(intent or "unknown", reaction or "unknown"))
    return list(map(prompts.one_line, texts))


def _rows(dataset: Dataset, split: str, seed: int) -> list[Row]:
    found = references_in(dataset, split).values_list(
        "item__key", "number", "item__context", "text", "item__emotion"
    )
    return [
        (Input(key, turns(context, dataset.kind)), reply, emotion.casefold())
        for key, _, context, reply, emotion in sorted(
            found, key=lambda row: (draw_rank(seed, row[0]), row[1])
        )
    ]


def _parts(dataset: Dataset, recipe: T5Recipe) -> tuple[list[Row], list[Row]]:
    train = _rows(dataset, TRAIN, recipe.seed)
    try:
        held = _rows(dataset, VALIDATION, recipe.seed)
    except InputError:
        conversation_of = conversations(dataset)
        names = list(dict.fromkeys(conversation_of(one.key) for one, _, _ in train))
        if len(names) < 2:
            raise
        drawn = set(names[: max(1, len(names) // 10)])
        held = [row for row in train if conversation_of(row[0].key) in drawn]
        train = [row for row in train if conversation_of(row[0].key) not in drawn]
    return train[: recipe.examples], held[: recipe.examples and max(recipe.examples // 5, 1)]


def _queries(recipe: T5Recipe, rows: Sequence[Row]) -> list[Query]:
    return [
        query
        for one, reply, _ in rows
        for query in about_user(one) + about_reply(reply) * recipe.reads_system
    ]


def training_requests(dataset: Dataset, recipe: T5Recipe) -> Requests:
    """What training would send to a chat model."""
    train, held = _parts(dataset, recipe)
    return recipe.requests_for(_queries(recipe, train + held)) if isinstance(recipe, Knowledge) else {}


def _exchanges(attempt: Attempt, recipe: T5Recipe, rows: Sequence[Row]) -> list[Exchange]:
    from generation.causality.t5_network import Exchange

    inferred = Inferred()
    if isinstance(recipe, Knowledge):
        inferred = infer(recipe, attempt.job.project, _queries(recipe, rows), attempt)
    return [
        Exchange(encoder_texts(one, type(recipe), inferred, *reasons), reply, emotion)
        for one, reply, emotion in rows
        for reasons in [["; ".join(inferred.get(query, [])) for query in about_reply(reply)]]
    ]


def perform(attempt: Attempt) -> None:
    import torch

    from generation.causality.t5_network import Network
    from generation.training.loop import Objective, fit, perplexity_of

    job = attempt.job
    assert job.dataset
    recipe = T5_RECIPES[job.spec["method"]].model_validate(job.spec["settings"])
    rows, held_rows = _parts(job.dataset, recipe)
    exchanges = _exchanges(attempt, recipe, rows + held_rows)
    train, held = exchanges[: len(rows)], sorted(exchanges[len(rows) :], key=lambda one: -len(one.texts[0]))
    emotions = Counter(one.emotion for one in train if one.emotion)
    source = attempt.locate(recipe.model)
    attempt.begin("Loading the model")
    encoders = 1 + recipe.reads_user + recipe.reads_system
    network = Network.untrained(source, recipe.pretrained, encoders, sorted(emotions), recipe.seed)

    def loss(indexes: Sequence[int]) -> Any:
        replies, _, felt, _ = network.losses([train[index] for index in indexes])
        return replies.sum() + felt.sum()

    def measure() -> tuple[float, float, list[str]]:
        with torch.inference_mode():
            replies, tokens, felt, named = zip(
                *(own for _, own in attempt.batches(held, MEASURING_BATCH, network.losses)), strict=True
            )
        total = torch.cat(replies).sum().item()
        perplexity = perplexity_of(total, sum(map(sum, tokens)))
        return (
            (total + torch.cat(felt).sum().item()) / len(held),
            perplexity,
            [name for own in named for name in own],
        )

    lengths = [len(one.texts[0]) for one in train]
    epoch, _ = fit(
        attempt, Objective(network, lengths, loss, lambda: measure()[:2], "perplexity", -1), recipe
    )
    _, perplexity, named = measure()
    leak = ", given intents inferred from the references themselves" * recipe.reads_system
    facts = [["Validation perplexity", f"{perplexity:.1f}{leak}"]]
    if emotions and (
        known := [(one.emotion, name) for one, name in zip(held, named, strict=True) if one.emotion]
    ):
        right, usual = (
            sum(truth == (fixed or name) for truth, name in known) / len(known)
            for fixed in ("", emotions.most_common(1)[0][0])
        )
        facts.append(
            ["Emotion head's accuracy", f"{right:.1%}, against {usual:.1%} for the commonest emotion"]
        )
    facts.append(
        ["Items", f"{len(train):,} to train on, {len(held):,} to validate on, from {job.dataset.name}"]
    )
    store_model(
        attempt,
        network.save,
        {"task": recipe.key, "model": recipe.model, "best_epoch": epoch, "figures": facts},
    )
