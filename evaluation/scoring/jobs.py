"""The job that scores a dataset. A model's answers are saved as they come, and never asked for again."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from annotation.bulk import in_parts
from annotation.models import Item, Response
from annotation.names import REFERENCE
from evaluation.metrics.scope import Case, Scope
from evaluation.scoring.board import score
from evaluation.scoring.datasets import left_out, lexicon_of, spec_of
from evaluation.stats.basics import Values
from generation import storage
from generation.jobs.attempt import Attempt
from generation.models import Bundle, Job

VALUES = "responses.npy"


def cases_of(job: Job, ids: Sequence[int], with_details: bool = False) -> list[Case]:
    assert job.dataset
    wanted = {*spec_of(job).systems, REFERENCE}
    names = {pk: name for name, pk in job.dataset.system_ids().items() if name in wanted}
    cases = {}
    for part in in_parts(ids):
        for pk, key, context, emotion, situation in Item.objects.filter(pk__in=part).values_list(
            "pk", "key", "context", "emotion", "situation"
        ):
            cases[pk] = Case(key, context, emotion, situation=situation)
        responses = Response.objects.filter(item__in=part).order_by("item", "system", "number")
        for item, system, text in responses.values_list("item", "system", "text"):
            if names.get(system) == REFERENCE:
                cases[item].references.append(text)
            elif system in names:
                cases[item].responses[names[system]] = text
        if with_details:
            for item, system, details in responses.filter(system__in=names).values_list(
                "item", "system", "details"
            ):
                cases[item].details[names[system]] = details
    return [cases[pk] for pk in ids]


def perform(attempt: Attempt) -> None:
    job, dataset, spec = attempt.job, attempt.job.dataset, spec_of(attempt.job)
    assert dataset
    attempt.begin("Reading the responses")
    provenance = dict(dataset.systems.filter(name__in=spec.systems).values_list("name", "provenance"))
    cases = cases_of(job, job.items, any(metric.reads_details for metric in spec.build_metrics()))
    scope = Scope(
        cases, spec.systems, dataset.kind, attempt, job.project, provenance, lexicon_of(job), dataset
    )
    scores = score(spec, scope, left_out(dataset, spec))
    folder = Path(tempfile.mkdtemp(dir=attempt.scratch))
    np.save(folder / VALUES, scores.each, allow_pickle=False)
    with storage.storing(folder, Bundle.Role.OUTPUT) as bundle, attempt.finishing(scores.board):
        storage.attach(bundle, job)


def response_values(job: Job) -> Values:
    """Of a finished job: its items by its systems, and the references if they were scored, by its columns."""
    with storage.open_file(job.bundles.get(role=Bundle.Role.OUTPUT), VALUES) as source:
        values: Values = np.load(source, allow_pickle=False)
    return values
