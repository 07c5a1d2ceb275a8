"""A generation run: one method writes one new system, which stays hidden until it is complete."""

from typing import Any

from django.db import transaction
from pydantic import Field

from annotation.corpus.filters import Selection, Settings
from annotation.corpus.selecting import select_items, splits
from annotation.corpus.turns import turns
from annotation.errors import InputError, quoted
from annotation.models import Dataset, Response, System
from annotation.names import REFERENCE, SystemName
from generation.jobs import states
from generation.jobs.attempt import Attempt
from generation.methods import METHODS
from generation.methods.base import Input
from generation.models import Job


class RunSpec(Settings):
    system: SystemName
    method: str
    settings: dict[str, Any]
    selection: Selection = Selection()
    sampling_seed: int | None = Field(None, ge=0, lt=2**32)  # the selection's when None


def create_run(dataset: Dataset, spec: RunSpec, queue: str = Job.Queue.CPU) -> Job:
    """A stopped run of the same name goes on if its settings are the same, and is replaced if not."""
    if spec.system == REFERENCE:
        raise InputError(f"{quoted(REFERENCE)} is the name of the human replies. Choose another.")
    spec = spec.model_copy(update={"selection": spec.selection.held_out(splits(dataset))})
    ids = select_items(dataset, spec.selection)
    stored = spec.model_dump(mode="json")
    states.requeue_silent()
    with transaction.atomic():
        Dataset.objects.select_for_update(no_key=True).get(pk=dataset.pk)
        if system := dataset.systems.filter(name__iexact=spec.system).first():
            if system.ready:
                raise InputError(f"{quoted(dataset.name)} already has a system called {quoted(system.name)}.")
            earlier = system.job
            if earlier.spec == stored:
                return states.resume(earlier, queue)
            if earlier.state == Job.State.QUEUED:
                states.cancel(earlier)
            if not states.discard(earlier):
                raise InputError(f"A run is writing the system {quoted(system.name)} right now.")
        system = dataset.systems.create(name=spec.system, ready=False)
        fields = {"title": f"Generate {spec.system} with {spec.method}", "items": ids, "total": len(ids)}
        return dataset.jobs.create(
            project=dataset.project, system=system, kind="generate", spec=stored, queue=queue, **fields
        )


def perform(attempt: Attempt) -> None:
    job = attempt.job
    assert job.dataset
    spec = RunSpec.model_validate(job.spec)
    method = METHODS[spec.method].model_validate(spec.settings)
    seed = spec.selection.seed if spec.sampling_seed is None else spec.sampling_seed
    written = Response.objects.filter(system__job=job)
    missing = set(job.items) - set(written.values_list("item", flat=True))
    ids, inputs = {}, []
    for pk, key, context in job.dataset.items.order_by("pk").values_list("pk", "key", "context").iterator():
        if pk in missing:
            ids[key] = pk
            inputs.append(Input(key, turns(context, job.dataset.kind)))

    source = attempt.locate(method.model)
    attempt.begin("Loading the model")
    generator = method.load(source, attempt)
    done = len(job.items) - len(inputs)
    attempt.begin("Generating", len(job.items), done=done)
    for outputs in generator.generate(inputs, seed):
        with attempt.saving(done := done + len(outputs)):
            Response.objects.bulk_create(
                Response(item_id=ids[output.key], system=job.system, text=output.text, details=output.details)
                for output in outputs
            )

    counts = {flag: written.filter(**{f"details__{flag}": True}).count() for flag in ("cut_off", "shortened")}
    with attempt.finishing(counts | {"responses": done, "empty": written.filter(text="").count()}):
        recipe = {"method": spec.method, **method.model_dump(), "revision": source.revision, "seed": seed}
        recipe |= {"vocabulary": generator.vocabulary, "selection": spec.selection.describe()}
        machine = {"device": attempt.provenance["device"], "libraries": attempt.provenance["libraries"]}
        System.objects.filter(job=job).update(ready=True, provenance=recipe | machine)
