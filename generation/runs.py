"""A generation run: one method writes one new system, which stays hidden until it is complete."""

from typing import Any, Self

from django.db import transaction
from pydantic import Field

from annotation.corpus.filters import Selection, Settings
from annotation.corpus.selecting import select_items
from annotation.errors import InputError, quoted, validated
from annotation.models import Dataset, Response, System
from annotation.names import REFERENCE, SystemName
from generation.jobs import states
from generation.jobs.attempt import Attempt
from generation.methods.base import Method, inputs_of
from generation.methods.registry import METHODS
from generation.models import Job
from generation.outcomes import tally


class RunSpec(Settings):
    system: SystemName
    method: str
    settings: dict[str, Any]
    selection: Selection = Selection()
    sampling_seed: int | None = Field(None, ge=0, lt=2**32)  # the selection's when None

    @property
    def seed(self) -> int:
        return self.selection.seed if self.sampling_seed is None else self.sampling_seed

    def build(self) -> Method:
        return validated(METHODS[self.method], self.settings)

    def settled(self, dataset: Dataset) -> Self:
        """With every default made explicit, so that a job means the same whenever it runs."""
        dataset.require_contexts("to reply to")
        method = self.build().settled(dataset)
        selection = method.held_out(dataset, self.selection)
        return self.model_copy(update={"settings": method.model_dump(), "selection": selection})


def create_run(dataset: Dataset, spec: RunSpec, queue: str = Job.Queue.CPU) -> Job:
    """A stopped run of the same name goes on if its settings are the same, and is replaced if not."""
    if spec.system == REFERENCE:
        raise InputError(f"{quoted(REFERENCE)} is the name of the human replies. Choose another.")
    spec = spec.settled(dataset)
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
    spec, written = RunSpec.model_validate(job.spec), Response.objects.filter(system__job=job)
    missing = inputs_of(job.dataset, list(set(job.items) - set(written.values_list("item", flat=True))))
    ids, inputs = {one.key: pk for pk, one in missing.items()}, list(missing.values())
    generator = (method := spec.build()).load(job.dataset, attempt)
    generator.prepare(inputs, spec.seed)
    done = len(job.items) - len(inputs)
    attempt.begin("Generating", len(job.items), done=done)
    for outputs in generator.generate(inputs, spec.seed):
        with attempt.saving(done := done + len(outputs)):
            Response.objects.bulk_create(
                Response(item_id=ids[output.key], system=job.system, text=output.text, details=output.details)
                for output in outputs
            )
    result = tally(written.values_list("text", "details", "item__emotion").iterator())
    if usage := attempt.provenance.get("usage"):
        result["api_tokens"] = usage["tokens"]
    result["caveats"] = method.caveats(job.dataset, job.items)
    with attempt.finishing(result):
        recipe = {"method": spec.method, **spec.settings, **generator.provenance, "seed": spec.seed}
        recorded = (
            recipe
            | {"selection": spec.selection.describe(), "caveats": result["caveats"]}
            | attempt.provenance
        )
        System.objects.filter(job=job).update(ready=True, provenance=recorded)
