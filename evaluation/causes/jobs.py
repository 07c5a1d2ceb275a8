"""Training a cause detector, on a study's gold set or on a file, as a job."""

from collections.abc import Mapping
from pathlib import Path

from annotation.errors import InputError, quoted
from annotation.models import Decision, Project, Study
from generation.jobs.attempt import Attempt
from generation.jobs.creating import create_job, job_data
from generation.models import Bundle, Detector, Job

FOLDS = 5
MIN_POSTS = 10


def create_training_job(study: Study, seed: int = 1) -> Job:
    if not Decision.objects.filter(unit__study=study).exists():
        raise InputError(f"{quoted(study.name)} has no gold set to train on yet.")
    title, spec = f"Train a cause detector on {study.name}", {"study": study.pk, "seed": seed}
    return create_job(
        study.project, Job.Queue.CPU, dataset=study.dataset, kind="detector", title=title, spec=spec
    )


def create_file_training_job(project: Project, path: Path, chosen: Mapping[str, str], seed: int) -> Job:
    from evaluation.causes.examples import from_file

    title, spec = f"Train a cause detector on {path.name}", {"file": path.name, "seed": seed}
    return create_job(
        project, Job.Queue.CPU, from_file(path, chosen), kind="detector", title=title, spec=spec
    )


def perform(attempt: Attempt) -> None:
    from evaluation.causes.examples import LabelledPost, from_study
    from evaluation.causes.training import train_detector

    job = attempt.job
    if study := Study.objects.get(pk=job.spec["study"]) if "study" in job.spec else None:
        posts = from_study(study)
        source = {"source": f"the gold set of {study.name}", "simulated": study.has_simulated_raters}
    else:
        posts = [LabelledPost(**post) for post in job_data(job)]
        source = {"source": f"the annotators' labels in {job.spec['file']}"}
    attempt.begin("Cross-validating and training", FOLDS + 1, "step")
    classifier, quality = train_detector(posts, job.spec["seed"], attempt.advance)
    with attempt.finishing(quality := quality | source):
        Detector.objects.create(project=job.project, study=study, classifier=classifier, quality=quality)
        job.bundles.filter(role=Bundle.Role.INPUT).delete()
