"""The leaderboard pages' heavy steps. They import late, since only a helper process runs them."""

from pathlib import Path

from annotation.documents import Json
from annotation.files.writing import Export
from annotation.models import Dataset, Study
from annotation.offload import offload
from annotation.studies.caching import cached_result
from evaluation.metrics.lexicons import read_lexicon
from evaluation.scoring.datasets import create_scoring_job, lexicon_of
from evaluation.scoring.spec import ScoringSpec
from generation.models import Job


def start(
    dataset: Dataset, spec: ScoringSpec, files: list[tuple[str, Path]], last: Job | None, queue: str
) -> Job:
    lexicon = read_lexicon(files[0][1], files[0][0]) if files else lexicon_of(last) if last else None
    return create_scoring_job(dataset, spec, lexicon, queue)


def judged_studies(dataset: Dataset) -> list[Study]:
    launched = dataset.studies.exclude(launched=None).order_by("-pk")
    return [study for study in launched if study.settings["protocol"] != "cause"]


def document(job: Job) -> Json:
    return {**job.result, "provenance": job.provenance, "human": against_people(job)}


def against_people(job: Job) -> list[Json]:
    assert job.dataset
    return [_human(job, study) | {"pk": study.pk} for study in judged_studies(job.dataset)]


def _human(job: Job, study: Study) -> Json:
    return cached_result(f"human-{job.pk}", study, lambda: offload(_correlate, job.pk, study))


def _correlate(pk: int, study: Study) -> Json:
    from evaluation.scoring.human import correlations

    return correlations(pk, study)


def chart(rows: list[tuple[str, float, list[float] | None, str]]) -> str:
    from evaluation.dashboard.drawing import Dot, dots

    ends = [end for _, value, bounds, _ in rows for end in bounds or [value]]
    margin = 0.04 * (max(ends) - min(ends)) or 0.5
    return dots([Dot(*row) for row in rows], (min(ends) - margin, max(ends) + margin)).inline()


def responses(pk: int, column: str, system: str, lowest_first: bool, shown: slice) -> list[Json]:
    from evaluation.scoring.responses import in_order

    return in_order(pk, column, system, lowest_first, shown)


def export(pk: int) -> Export:
    from evaluation.scoring.responses import export_job

    return export_job(pk)
