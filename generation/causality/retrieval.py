"""The training dialogues whose situations are most like an item's, by Sentence-BERT's cosine."""

import base64
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from django.db.models import QuerySet
from pydantic import Field

from annotation.corpus.conversations import conversations
from annotation.corpus.filters import Settings
from annotation.corpus.splits import TRAIN, spellings
from annotation.corpus.turns import Turn, turns
from annotation.errors import InputError, quoted
from annotation.models import Dataset, Response
from annotation.names import REFERENCE
from generation.jobs.progress import Answerer, Answers, Progress, Question
from generation.locations import Location
from generation.methods.base import Input

if TYPE_CHECKING:
    from numpy.typing import NDArray

BATCH = 128
MAX_TOKENS = 256


class Retrieval(Settings):
    k: int = Field(2, ge=2, le=6, title="Examples (k)")
    encoder: Location = Field(
        "sentence-transformers/all-MiniLM-L6-v2",
        min_length=1,
        description="A Sentence-BERT model with mean pooling.",
    )


@dataclass(frozen=True)
class Example:
    key: str
    turns: list[Turn]
    situation: str
    reply: str
    similarity: float


def references_in(dataset: Dataset, split: str) -> QuerySet[Response]:
    """Raises InputError if the split has none."""
    found = Response.objects.filter(
        system__dataset=dataset, system__name=REFERENCE, item__split__iregex=spellings(split)
    )
    if not found.exists():
        raise InputError(
            f"{quoted(dataset.name)} has no items with references whose split is {split}. Import them under "
            "this dataset's name: EmpatheticDialogues' own files give their split by their names."
        )
    return found


def _topic(situation: str, own: Sequence[Turn]) -> str:
    return situation or next(turn["text"] for turn in own if turn["speaker"])


def retrieve(
    dataset: Dataset, inputs: Sequence[Input], settings: Retrieval, progress: Progress
) -> dict[str, list[Example]]:
    """By item, the most similar first. A conversation gives its turn nearest the item's own depth."""
    import numpy as np

    conversation_of = conversations(dataset)
    pool: dict[str, list[tuple[str, list[Turn], str, str]]] = defaultdict(list)
    found = references_in(dataset, TRAIN).filter(number=0).order_by("item")
    for key, context, situation, reply in found.values_list(
        "item__key", "item__context", "item__situation", "text"
    ):
        pool[conversation_of(key)].append((key, turns(context, dataset.kind), situation, reply))
    names = sorted(pool)
    topics = [_topic(pool[name][0][2], pool[name][0][1]) for name in names]
    vectors = _embeddings(
        [*topics, *(_topic(one.situation, one.turns) for one in inputs)], settings, progress
    )
    examples = {}
    for one, vector in zip(inputs, vectors[len(names) :], strict=True):
        cosines, own = (vectors[: len(names)] @ vector).round(5), conversation_of(one.key)
        nearest = [n for n in np.argsort(-cosines, kind="stable")[: settings.k + 1] if names[n] != own]
        if len(nearest) < settings.k:
            raise InputError(
                f"k is {settings.k}, but the training split has {len(nearest)} other conversations."
            )
        depth = len(one.turns)
        examples[one.key] = [
            Example(
                *min(pool[names[n]], key=lambda item: abs(len(item[1]) - depth)), round(float(cosines[n]), 4)
            )
            for n in nearest[: settings.k]
        ]
    return examples


def _embeddings(texts: list[str], settings: Retrieval, progress: Progress) -> NDArray[Any]:
    import numpy as np

    def load() -> Answerer:
        import torch
        from transformers import AutoModel

        from generation.loading import load_model, load_tokenizer, longest_input
        from generation.tensors import masked_mean, padded

        model, tokenizer = (
            load_model(AutoModel, source, "a text encoder", new=("pooler",)),
            load_tokenizer(source),
        )
        cut = {"truncation": True, "max_length": min(MAX_TOKENS, longest_input(tokenizer, model.config))}

        def embed(batch: Sequence[Question]) -> Answers:
            rows = tokenizer([text for (text,) in batch], split_special_tokens=True, **cut)["input_ids"]
            tokens = padded(rows, tokenizer.pad_token_id, model.device)
            with torch.inference_mode():
                means = masked_mean(model(**tokens).last_hidden_state, tokens["attention_mask"])
            units = torch.nn.functional.normalize(means).cpu().numpy().astype("<f4")
            return {
                asked: base64.b64encode(unit.tobytes()).decode()
                for asked, unit in zip(batch, units, strict=True)
            }

        def answer(questions: list[Question]) -> Iterator[Answers]:
            in_order = sorted(questions, key=lambda asked: -len(asked[0]))
            return (found for _, found in progress.batches(in_order, BATCH, embed))

        return answer

    source = progress.locate(settings.encoder)
    found = progress.ask("Embedding situations", f"mean|{source.revision}", ((text,) for text in texts), load)
    return np.stack([np.frombuffer(base64.b64decode(found[text,]), "<f4") for text in texts])
