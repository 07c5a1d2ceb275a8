"""Tags a dataset's posts that have no gold causes. The result is model-labelled, and says so."""

from collections.abc import Iterator, Mapping
from itertools import compress
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from annotation.causes.marks import tagged
from annotation.corpus.sentences import Span, split_sentences
from annotation.errors import InputError, quoted
from annotation.files.writing import Export
from annotation.models import Dataset, Decision, Item, Project
from generation.jobs.attempt import Attempt
from generation.jobs.creating import create_job
from generation.models import Detector, Job, Prediction

BATCH = 500


def latest_detector(project: Project, dataset: Dataset) -> Detector | None:
    """The newest trained on this dataset, or else the project's newest."""
    found = Detector.objects.filter(project=project).defer("classifier").order_by("pk")
    return found.filter(study__dataset=dataset).last() or found.last()


def gold_decisions(dataset: Dataset) -> QuerySet[Decision]:
    """Each pair's latest decision, unless that dropped the pair."""
    revised = Decision.objects.filter(unit=OuterRef("unit"), revision__gt=OuterRef("revision"))
    current = Decision.objects.filter(~Exists(revised), unit__item__dataset=dataset)
    return current.exclude(outcome=Decision.Outcome.DROPPED)


def _without_gold(dataset: Dataset) -> QuerySet[Item]:
    return dataset.items.exclude(pk__in=gold_decisions(dataset).values("unit__item"))


def predictions(dataset: Dataset) -> QuerySet[Prediction]:
    """A post that has gained gold causes since it was tagged has no prediction."""
    return Prediction.objects.filter(item__in=_without_gold(dataset))


def create_tagging_job(dataset: Dataset) -> Job:
    if (detector := latest_detector(dataset.project, dataset)) is None:
        raise InputError("This project has no cause detector yet. Train one first.")
    ids = list(_without_gold(dataset).order_by("pk").values_list("pk", flat=True))
    if not ids:
        raise InputError(f"Every post of {quoted(dataset.name)} has gold causes, so there is nothing to tag.")
    fields = {"title": "Tag posts with the cause detector", "items": ids, "spec": {"detector": detector.pk}}
    return create_job(dataset.project, Job.Queue.CPU, dataset=dataset, kind="tag", **fields)


def predict[Key](detector: Detector, posts: Mapping[Key, str]) -> dict[Key, list[Span]]:
    """Each post's cause sentences."""
    from generation.causes.classifier import Classifier

    classifier, spans = (
        Classifier(**detector.classifier),
        {k: split_sentences(text) for k, text in posts.items()},
    )
    scores = (
        classifier.scores([[posts[key][a:b] for a, b in own] for key, own in spans.items()]) if posts else []
    )
    return {
        key: list(compress(own, classifier.choose(score)))
        for (key, own), score in zip(spans.items(), scores, strict=True)
    }


def perform(attempt: Attempt) -> None:
    job = attempt.job
    detector = Detector.objects.get(pk=job.spec["detector"])
    attempt.begin("Tagging", len(job.items), "post", job.done)
    for start in range(job.done, len(job.items), BATCH):
        texts = Item.objects.filter(pk__in=job.items[start : start + BATCH]).values_list("pk", "context")
        found = predict(detector, dict(texts))
        batch = [Prediction(item_id=pk, detector=detector, spans=spans) for pk, spans in found.items()]
        with attempt.saving(start + len(batch)):
            replaced = {"update_fields": ["detector", "spans"], "unique_fields": ["item"]}
            Prediction.objects.bulk_create(batch, update_conflicts=True, **replaced)  # type: ignore[arg-type]
    attempt.finish({"posts": len(job.items)})


def export_predictions(dataset: Dataset) -> Export:
    found = predictions(dataset).order_by("item")

    def rows() -> Iterator[list[Any]]:
        for key, text, spans, detector in found.values_list(
            "item__key", "item__context", "spans", "detector"
        ):
            yield [key, text, spans, tagged(text, spans), f"model-labelled by cause detector {detector}"]

    return Export(["item_id", "text", "spans", "tagged", "source"], rows())
