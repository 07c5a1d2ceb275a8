"""What the two papers' whole experiments share: a name for all that they add, a sample and study drafts."""

from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import Field

from annotation.corpus.filters import Selection
from annotation.corpus.selecting import save_sample
from annotation.errors import InputError, quoted, validated
from annotation.models import Dataset, Study
from annotation.names import Name
from annotation.studies.drafting import save_draft
from annotation.studies.spec import StudySpec
from generation.jobs.creating import stored_spec
from generation.models import Job

ExperimentName = Annotated[Name, Field(max_length=60)]
NAME_HELP = "It starts the names of the new systems and studies, and names the sample."


def require_free_name(dataset: Dataset, kind: str, spec: dict[str, Any], systems: Iterable[str]) -> None:
    """Unless it is that of the same experiment, which then resumes."""
    name, unfinished = spec["name"], dataset.jobs.filter(kind=kind).exclude(state=Job.State.DONE)
    taken = dataset.samples.filter(name=name).exists() or dataset.systems.filter(name__in=systems).exists()
    if taken and spec not in map(stored_spec, unfinished):
        raise InputError(
            f"{quoted(dataset.name)} already has a sample or systems named {quoted(name)}. "
            "Choose another name; nothing that a model has answered is asked again."
        )


def own_sample(job: Job, selection: Selection) -> Selection:
    """The job's items, saved under its name. `selection` says how they were chosen."""
    assert job.dataset
    if not job.dataset.samples.filter(name=job.spec["name"]).exists():
        save_sample(job.dataset, job.spec["name"], selection, job.items)
    return Selection(sample=job.spec["name"], seed=selection.seed)


def draft_once(dataset: Dataset, **asked: Any) -> Study:
    design = validated(StudySpec, asked | {"dataset": dataset.name})
    return dataset.studies.filter(name=design.name).first() or save_draft(dataset, design)
