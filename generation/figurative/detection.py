"""Asks a detector about each sentence of some responses, and stores its answers as their tags."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, ClassVar, Self

from django.db.models import Exists, OuterRef, QuerySet
from pydantic import Field

from annotation.bulk import in_parts
from annotation.corpus.filters import Settings
from annotation.corpus.selecting import system_ids
from annotation.corpus.sentences import Span, split_sentences
from annotation.errors import InputError, quoted
from annotation.models import Dataset, Project, Response
from generation.figurative import FIGURES, TASK
from generation.figurative.counts import count_figures
from generation.jobs.attempt import Attempt
from generation.jobs.creating import create_job
from generation.jobs.progress import Answerer
from generation.locations import Location
from generation.models import FigureTag, Job
from generation.trained import checkpoint_or_trained, choose_model

KIND = "detect"
CHECKPOINT = "laihuiyuan/MMFLD"


class Detection(Settings):
    key: ClassVar[str] = KIND
    presets: ClassVar[dict[str, dict[str, Any]]] = {"small": {}, "paper": {"detector_model": CHECKPOINT}}

    detector_model: Location = Field(
        "",
        title="MMFLD checkpoint",
        description="A model id or a folder. Empty takes a detector from the project's Models page.",
    )
    detector_number: int | None = Field(
        None, title="Trained detector", description="Its number; by default the newest."
    )

    def with_detector(self, project: Project) -> Self:
        """Raises InputError if there is none."""
        number = None if self.detector_model else choose_model(project, TASK, self.detector_number).pk
        return self.model_copy(update={"detector_number": number})

    def detection(self) -> Detection:
        """Without the fields of a class that extends this one."""
        return Detection(detector_model=self.detector_model, detector_number=self.detector_number)


def untagged(responses: QuerySet[Response]) -> QuerySet[Response]:
    return responses.exclude(text="").filter(~Exists(FigureTag.objects.filter(response=OuterRef("pk"))))


def create_detection(
    dataset: Dataset, settings: Detection, systems: Sequence[str], queue: str, items: Sequence[int] = ()
) -> Job:
    """Without `items`, on all."""
    if not system_ids(dataset, systems):
        raise InputError(f"Choose whose responses in {quoted(dataset.name)} to tag.")
    spec = {"settings": settings.with_detector(dataset.project).model_dump(), "systems": list(systems)}
    fields = {"title": "Detect figurative language", "spec": spec, "items": list(items)}
    return create_job(dataset.project, queue, dataset=dataset, kind=KIND, **fields)


def perform(attempt: Attempt) -> None:
    job = attempt.job
    assert job.dataset
    own = Response.objects.filter(system__in=system_ids(job.dataset, job.spec["systems"]).values())
    wanted = set(job.items)
    ids = [pk for pk, item in own.values_list("pk", "item") if item in wanted or not wanted]
    detect(attempt, Detection.model_validate(job.spec["settings"]), ids)
    attempt.finish({"figure_counts": count_figures(job.dataset)})


def detect(attempt: Attempt, settings: Detection, responses: Sequence[int]) -> None:
    """No sentence is put to one detector twice for a dataset."""
    sentences = _sentences(responses)
    name, revision, fetch = checkpoint_or_trained(
        attempt.job.project, TASK, settings.detector_model, settings.detector_number, attempt
    )

    def load() -> Answerer:
        from generation.figurative.mmfld import Mmfld

        return Mmfld(fetch(), attempt).answer

    questions = ((figure, text) for *_, text in sentences for figure in FIGURES)
    chances = attempt.ask("Detecting figures of speech", f"mmfld|{revision}", questions, load)
    attempt.begin("Storing the tags", len(responses), "response")
    by_response: dict[int, list[dict[str, Any]]] = defaultdict(list)
    for pk, (start, end), text in sentences:
        place = {"response_id": pk, "start": start, "end": end, "detector": name}
        by_response[pk] += [place | {"figure": one, "detected": chances[one, text] > 0.5} for one in FIGURES]
    replaced = {"update_fields": ["detected", "detector"], "unique_fields": ["response", "start", "figure"]}
    for part in in_parts(responses, 200):  # a response gets all its tags or none, and raters get their turn
        tags = [FigureTag(**fields) for pk in part for fields in by_response[pk]]
        with attempt.saving(attempt.done + len(part)):
            FigureTag.objects.bulk_create(tags, update_conflicts=True, **replaced)  # type: ignore[arg-type]


def _sentences(responses: Sequence[int]) -> list[tuple[int, Span, str]]:
    """A response keeps the sentences that it was first divided into, since corrections refer to them."""
    found = []
    for part in in_parts(responses):
        known = defaultdict(list)
        earlier = FigureTag.objects.filter(response__in=part, figure=FIGURES[0])
        for pk, start, end in earlier.values_list("response", "start", "end"):
            known[pk].append((start, end))
        for pk, text in Response.objects.filter(pk__in=part).values_list("pk", "text"):
            spans = known[pk] or split_sentences(text)
            found += [(pk, (start, end), " ".join(text[start:end].split())) for start, end in spans]
    return found
