"""Two looks at a method that add no system: its reply to a typed message, and a run's token count."""

from dataclasses import asdict

from annotation.corpus.selecting import select_items
from annotation.corpus.turns import text_lines, turns
from annotation.errors import InputError
from annotation.models import Dataset
from generation.chat.base import token_count
from generation.jobs.attempt import Attempt
from generation.jobs.creating import create_job
from generation.methods.base import Input, inputs_of
from generation.models import Job
from generation.runs import RunSpec

MAX_MESSAGE = 20_000


def create_trial(dataset: Dataset, spec: RunSpec, message: str, queue: str) -> Job:
    if not text_lines(message) or len(message) > MAX_MESSAGE:
        raise InputError(f"Type a message of up to {MAX_MESSAGE:,} characters to try the method on.")
    spec = spec.settled(dataset)
    stored = {
        "method": spec.method,
        "settings": spec.settings,
        "sampling_seed": spec.seed,
        "message": message,
    }
    return create_job(
        dataset.project, queue, dataset=dataset, kind="try", title=f"Try {spec.method}", spec=stored
    )


def try_out(attempt: Attempt) -> None:
    dataset, stored = attempt.job.dataset, dict(attempt.job.spec)
    assert dataset
    typed = [Input("", turns(stored.pop("message"), dataset.kind))]
    spec = RunSpec(system="trial", **stored)
    (generator := spec.build().load(dataset, attempt)).prepare(typed, spec.seed)
    attempt.begin("Generating", 1)
    ((output,),) = generator.generate(typed, spec.seed)
    attempt.finish(asdict(output) | {"turns": typed[0].turns})


def create_count(dataset: Dataset, spec: RunSpec, queue: str) -> Job:
    spec = spec.settled(dataset)
    fields = {"title": f"Count the tokens of {spec.system}", "items": select_items(dataset, spec.selection)}
    return create_job(
        dataset.project, queue, dataset=dataset, kind="count", spec=spec.model_dump(mode="json"), **fields
    )


def count(attempt: Attempt) -> None:
    job = attempt.job
    assert job.dataset
    inputs = list(inputs_of(job.dataset, job.items).values())
    attempt.finish(
        token_count(RunSpec.model_validate(job.spec).build().requests(job.dataset, inputs, attempt))
    )
