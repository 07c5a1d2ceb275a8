"""Opens a classifier of either kind: a new one on an encoder, one of ours, or a user's own checkpoint."""

import torch

from annotation.errors import InputError, quoted
from generation.classifiers.base import CARD, Card, Classifier
from generation.classifiers.paired import PairedEncoders
from generation.classifiers.single import SingleEncoder
from generation.loading import guarded, load_config, longest_input
from generation.locations import Located


def _within_limits(classifier: Classifier, source: Located) -> Classifier:
    limit = longest_input(classifier.tokenizer, load_config(source))
    classifier.card.max_tokens = min(classifier.card.max_tokens, limit)
    return classifier


def untrained(source: Located, card: Card, seed: int) -> Classifier:
    if (source.folder / CARD).exists() and stored_card(source).two_encoders:
        raise InputError(
            f"{quoted(source.name, 200)} is a finished EPITOME classifier, not an encoder to train."
        )
    torch.manual_seed(seed)
    return _within_limits(
        (PairedEncoders if card.two_encoders else SingleEncoder).untrained(source, card), source
    )


def stored_card(source: Located) -> Card:
    with guarded(source, "a trained classifier"):
        return Card.model_validate_json((source.folder / CARD).read_bytes())


def trained(source: Located, reading: Card | None = None) -> Classifier:
    """A checkpoint from elsewhere has no card. It is read as `reading` says, with its own labels."""
    if reading is None or (source.folder / CARD).exists():
        card = stored_card(source)
    else:
        labels = [str(label).strip().casefold() for _, label in sorted(load_config(source).id2label.items())]
        card = reading.model_copy(update={"labels": labels, "two_encoders": False})
    return _within_limits(
        (PairedEncoders if card.two_encoders else SingleEncoder).trained(source, card), source
    )
