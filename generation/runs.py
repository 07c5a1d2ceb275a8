"""A generation run: one method writes one new system, which stays hidden until it is complete."""

from typing import Any

from django.db import transaction

from annotation.corpus.filters import Selection, Settings
from annotation.corpus.selecting import select_items, splits
from annotation.corpus.turns import turns
from annotation.errors import InputError, quoted
from annotation.models import Dataset, Response, System
from annotation.names import REFERENCE, SystemName
from generation import jobs
from generation.methods import method_class
from generation.methods.base import Input
from generation.models import Job


class RunSpec(Settings):
    system: SystemName
    method: str
    settings: dict[str, Any]
    selection: Selection = Selection()


def create_run(dataset: Dataset, spec: RunSpec) -> Job:
    """A stopped run of the same name goes on if its settings are the same, and is replaced if not."""
    if spec.system == REFERENCE:
        raise InputError(f"{quoted(REFERENCE)} is the name of the human replies. Choose another.")
    spec = spec.model_copy(update={"selection": spec.selection.held_out(splits(dataset))})
    ids = select_items(dataset, spec.selection)
    stored = spec.model_dump(mode="json")
    with transaction.atomic():
        Dataset.objects.select_for_update(no_key=True).get(pk=dataset.pk)
        if system := dataset.systems.filter(name__iexact=spec.system).first():
            if system.ready:
                raise InputError(f"{quoted(dataset.name)} already has a system called {quoted(system.name)}.")
            earlier = system.job
            if earlier.state == Job.State.RUNNING and not jobs.overdue().filter(pk=earlier.pk).exists():
                raise InputError(f"A run is writing the system {quoted(system.name)} right now.")
            jobs.cancel(earlier)
            if earlier.spec == stored:
                jobs.retry(earlier)
                return earlier
            earlier.delete()
            system.delete()
        system = dataset.systems.create(name=spec.system, ready=False)
        fields = {"title": f"Generate {spec.system} with {spec.method}", "items": ids, "total": len(ids)}
        return Job.objects.create(dataset=dataset, system=system, kind="generate", spec=stored, **fields)


def perform(attempt: jobs.Attempt) -> None:
    job = attempt.job
    spec = RunSpec.model_validate(job.spec)
    method = method_class(spec.method).model_validate(spec.settings)
    system, written = System.objects.filter(job=job), Response.objects.filter(system__job=job)
    missing = set(job.items) - set(written.values_list("item", flat=True))
    contexts = job.dataset.items.order_by("pk").values_list("pk", "context").iterator()
    inputs = [Input(pk, turns(context, job.dataset.kind)) for pk, context in contexts if pk in missing]
    recipe = {"method": spec.method, **spec.settings, "seed": spec.selection.seed}
    done = job.total - len(inputs)
    try:
        for batch in method.generate(inputs, spec.selection.seed):
            done += len(batch.outputs)
            with transaction.atomic():
                attempt.update(done=done)
                Response.objects.bulk_create(
                    Response(item_id=output.item, system=job.system, text=output.text, details=output.details)
                    for output in batch.outputs
                )
                system.update(provenance=recipe | batch.provenance | {"selection": spec.selection.describe()})
    except ModuleNotFoundError as error:
        raise InputError(
            f'{error.name} is not installed. In the checkout, run: pip install ".[models]"'
        ) from None
    counts = {flag: written.filter(**{f"details__{flag}": True}).count() for flag in ("cut_off", "shortened")}
    with transaction.atomic():
        attempt.finish(counts | {"responses": done, "empty": written.filter(text="").count()})
        system.update(ready=True)
