"""Starts the scoring of a stored dataset, and finds finished ones."""

from django.db.models import QuerySet

from annotation.corpus.selecting import eligible, matching, select_items, splits
from annotation.errors import quoted
from annotation.models import Dataset
from annotation.names import REFERENCE
from evaluation.metrics import METRICS
from evaluation.metrics.base import Available
from evaluation.metrics.lexicons import Lexicon
from evaluation.metrics.words import WordCategories
from evaluation.scoring.spec import ScoringSpec
from generation.jobs.creating import create_job, job_data, stored_spec
from generation.models import Job

KIND = "score"


def available_in(dataset: Dataset, systems: list[str], lexicon: bool) -> Available:
    generated = dataset.systems.filter(ready=True, provenance__has_key="method")
    return Available(
        quoted(dataset.name),
        dataset.project,
        references=REFERENCE in dataset.system_ids(),
        contexts=True,
        emotions=dataset.items.exclude(emotion="").exists(),
        methods=frozenset(
            one.provenance["method"] for one in generated if one.name in systems or not systems
        ),
        lexicon=lexicon,
    )


def create_scoring_job(
    dataset: Dataset, spec: ScoringSpec, lexicon: Lexicon | None = None, queue: str = Job.Queue.CPU
) -> Job:
    spec = spec.settled(
        available_in(dataset, spec.systems, bool(lexicon)), list(dataset.system_ids()), splits(dataset)
    )
    counting = next((metric for metric in spec.build_metrics() if isinstance(metric, WordCategories)), None)
    if counting and lexicon:
        counting.chosen(lexicon)
    return create_job(
        dataset.project,
        queue,
        counting and lexicon,
        dataset=dataset,
        kind=KIND,
        title="Score with " + ", ".join(METRICS[name].title for name in spec.metrics),
        spec=spec.model_dump(mode="json"),
        items=select_items(dataset, spec.selection, spec.needed),
    )


def spec_of(job: Job) -> ScoringSpec:
    return ScoringSpec.model_validate(stored_spec(job))


def lexicon_of(job: Job) -> Lexicon | None:
    return Lexicon(**data) if (data := job_data(job)) else None


def left_out(dataset: Dataset, spec: ScoringSpec) -> int:
    return matching(dataset, spec.selection).count() - eligible(dataset, spec.selection, spec.needed).count()


def finished_scorings(dataset: Dataset) -> QuerySet[Job]:
    """Newest first."""
    return dataset.jobs.filter(kind=KIND, state=Job.State.DONE).defer("items", "result").order_by("-finished")
