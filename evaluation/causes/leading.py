"""The lead's steps that rest on agreement or on the detector."""

from annotation.causes import rounds
from annotation.errors import InputError
from annotation.models import Study
from annotation.offload import offload
from evaluation.causes.panel import alpha_of
from generation.causes.tagging import predictions


def open_round(study: Study, number: int, waiver: str, lead: str) -> None:
    last, reason = rounds.last_closed(study), waiver.strip()
    alpha = alpha_of(study, last) if last else None
    offload(rounds.open_round, study, number, alpha, reason and f"{lead}: {reason}")


def suggest(study: Study, number: int, on: bool) -> None:
    predicted = dict(predictions(study.dataset).values_list("item", "spans")) if on else {}
    if on and not predicted:
        raise InputError("Train a detector and tag the posts first.")
    offload(rounds.set_suggestions, study, number, predicted)
