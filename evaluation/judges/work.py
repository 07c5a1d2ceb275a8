"""Judges' results for the web process, which leaves the statistics to a helper."""

from functools import partial
from typing import Any

from annotation.models import Study
from annotation.offload import offload
from annotation.studies.caching import cached_result
from evaluation.judges.jobs import judges_of
from generation.models import Job


def assessments(study: Study) -> list[dict[str, Any]]:
    done = judges_of(study).filter(state=Job.State.DONE).values_list("pk", flat=True)
    return [assessment(study, job) for job in done]


def assessment(study: Study, job: int) -> dict[str, Any]:
    return cached_result(f"judge-{job}", study, partial(offload, _assess, study, job))


def _assess(study: Study, job: int) -> dict[str, Any]:
    from evaluation.analysis.refreshing import study_judgments
    from evaluation.judges.results import assessed

    return assessed(Job.objects.get(pk=job), study_judgments(study))
