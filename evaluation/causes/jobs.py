"""Training a cause detector on a study's gold set, as a job."""

from django.db import transaction

from annotation.errors import InputError, quoted
from annotation.models import Decision, Study
from generation.jobs import Attempt
from generation.models import Detector, Job

FOLDS = 5


def create_training_job(study: Study, seed: int = 1) -> Job:
    if not Decision.objects.filter(unit__study=study).exists():
        raise InputError(f"{quoted(study.name)} has no gold set to train on yet.")
    title, spec = f"Train a cause detector on {study.name}", {"study": study.pk, "seed": seed}
    return Job.objects.create(dataset=study.dataset, kind="detector", title=title, spec=spec, total=FOLDS + 1)


def perform(attempt: Attempt) -> None:
    from evaluation.causes.examples import from_study
    from evaluation.causes.training import train_detector

    study, seed = Study.objects.get(pk=attempt.job.spec["study"]), attempt.job.spec["seed"]
    classifier, quality = train_detector(from_study(study), seed, lambda done: attempt.update(done=done))
    quality |= {"source": f"the gold set of {study.name}", "simulated": study.has_simulated_raters}
    with transaction.atomic():
        attempt.finish(quality)
        Detector.objects.create(project=study.project, study=study, classifier=classifier, quality=quality)
