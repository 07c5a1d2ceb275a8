"""Changing or removing a stored dataset."""

from annotation.corpus.storing import remove
from annotation.errors import InputError
from annotation.models import Dataset, Study
from annotation.names import require_typed
from annotation.offload import offload


def in_use(dataset: Dataset) -> bool:
    return dataset.studies.exclude(launched=None).exists()


def set_kind(dataset: Dataset, kind: str) -> None:
    if kind not in Dataset.Kind.values or in_use(dataset):
        raise InputError("How a dataset is shown cannot change once a study on it is launched.")
    dataset.kind = kind
    dataset.save(update_fields=["kind"])


def delete_dataset(dataset: Dataset, typed: str) -> None:
    """It can hold judgments of its own: imported causes, and corrected tags."""
    if Study._base_manager.filter(dataset=dataset).exists():
        raise InputError("A dataset that a study uses cannot be deleted.")
    require_typed(dataset.name, typed, "delete this dataset")
    offload(remove, dataset)
