"""The job that scores a dataset. A model's answers are saved as they come, and never asked for again."""

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from annotation.models import Item, Response
from annotation.names import REFERENCE
from evaluation.metrics.scope import Case, Scope
from evaluation.models import Measurement
from evaluation.scoring.board import score
from evaluation.scoring.datasets import left_out, lexicon_of, spec_of
from evaluation.stats.basics import Values
from generation import storage
from generation.jobs.attempt import Attempt
from generation.models import Bundle, Job

VALUES = "responses.npy"
AT_ONCE = 2000  # ids in one query


class _Saving(Scope):
    progress: Attempt

    def recall(self, keys: Sequence[str]) -> dict[str, list[float]]:
        own = Measurement.objects.filter(dataset=self.progress.job.dataset).values_list("key", "counts")
        parts = (own.filter(key__in=keys[start : start + AT_ONCE]) for start in range(0, len(keys), AT_ONCE))
        return {key: counts for part in parts for key, counts in part}

    def keep(self, answers: Mapping[str, list[float]], done: int) -> None:
        dataset = self.progress.job.dataset
        rows = [
            Measurement(dataset=dataset, key=key, counts=counts) for key, counts in sorted(answers.items())
        ]
        with self.progress.saving(done):
            Measurement.objects.bulk_create(rows, ignore_conflicts=True)  # another job may ask the same


def cases_of(job: Job, ids: Sequence[int]) -> list[Case]:
    assert job.dataset
    wanted = {*spec_of(job).systems, REFERENCE}
    names = {pk: name for name, pk in job.dataset.system_ids().items() if name in wanted}
    cases = {}
    for part in (ids[start : start + AT_ONCE] for start in range(0, len(ids), AT_ONCE)):
        for pk, key, context, emotion in Item.objects.filter(pk__in=part).values_list(
            "pk", "key", "context", "emotion"
        ):
            cases[pk] = Case(key, context, emotion)
        responses = Response.objects.filter(item__in=part).order_by("item", "system", "number")
        for item, system, text in responses.values_list("item", "system", "text"):
            if names.get(system) == REFERENCE:
                cases[item].references.append(text)
            elif system in names:
                cases[item].responses[names[system]] = text
    return [cases[pk] for pk in ids]


def perform(attempt: Attempt) -> None:
    job, dataset, spec = attempt.job, attempt.job.dataset, spec_of(attempt.job)
    assert dataset
    attempt.begin("Reading the responses")
    provenance = dict(dataset.systems.filter(name__in=spec.systems).values_list("name", "provenance"))
    cases = cases_of(job, job.items)
    scope = _Saving(cases, spec.systems, dataset.kind, attempt, job.project, provenance, lexicon_of(job))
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
