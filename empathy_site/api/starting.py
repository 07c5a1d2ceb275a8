"""Starting jobs on a dataset or a study."""

from typing import Any, Literal

from django.http import HttpRequest
from pydantic import BaseModel, Field

from annotation.access import is_administrator
from annotation.corpus.filters import Selection, Settings
from annotation.errors import validated
from annotation.forms.files import on_disk
from annotation.models import Dataset, Study
from annotation.names import REFERENCE, SystemName
from annotation.offload import offload
from empathy_site.api.datasets import DatasetSerializer
from empathy_site.api.inputs import File
from empathy_site.api.jobs import JobSerializer
from empathy_site.api.operations import post
from empathy_site.api.resources import Operations
from empathy_site.api.studies import StudySerializer
from evaluation.ablation.jobs import create_ablation
from evaluation.ablation.spec import Ablation, AblationSpec
from evaluation.causes.jobs import create_training_job
from evaluation.comparison.jobs import create_comparison
from evaluation.comparison.spec import ALL_METHODS, Comparison, ComparisonSpec
from evaluation.experiments import NAME_HELP
from evaluation.judges.jobs import create_judging
from evaluation.judges.settings import Judge
from evaluation.scoring import work
from evaluation.scoring.spec import ScoringSpec
from generation.causality.audit import SOURCES, audit_of
from generation.causes.tagging import create_tagging_job
from generation.figurative.detection import Detection, create_detection
from generation.jobs.tasks import enqueue
from generation.jobs.workers import AUTO, QUEUE_CHOICES, choose_queue
from generation.locations import require_permission
from generation.methods.registry import METHODS
from generation.models import Job
from generation.presets import configure
from generation.previews import create_count, create_trial
from generation.runs import RunSpec, create_run


class Queued(Settings):
    queue: Literal[*QUEUE_CHOICES] = Field(AUTO, description="auto prefers a worker with a GPU.")  # type: ignore[valid-type]


class Preset(Queued):
    preset: str = "small"
    settings: dict[str, Any] = Field({}, description="Changes to the preset. /methods/ has their schemas.")

    def configured[Kind: BaseModel](self, kind: type[Kind], request: HttpRequest) -> Kind:
        require_permission(chosen := configure(kind, self.preset, self.settings), is_administrator(request))
        return chosen


class Generating(Preset):
    method: Literal[*METHODS]  # type: ignore[valid-type]
    sampling_seed: int | None = Field(None, description="By default the selection's.")

    def spec(self, request: HttpRequest, **chosen: Any) -> RunSpec:
        settings = self.configured(METHODS[self.method], request).model_dump()
        return validated(
            RunSpec, self.model_dump(include={"method", "sampling_seed"}) | chosen | {"settings": settings}
        )


class Run(Generating):
    system: SystemName = Field(description="The name of the new system.")
    selection: Selection = Selection()
    count_tokens: bool = Field(False, description="Only count a chat model's tokens.")


class Trial(Generating):
    message: str


class Scoring(Queued, ScoringSpec):
    lexicon: list[File] = Field([], max_length=1, description="For `words`: .dic, .dicx or LIWC's output.")


class Detecting(Preset):
    systems: list[str] = Field([REFERENCE], min_length=1)


class Comparing(Preset):
    name: str = Field(description=NAME_HELP)
    methods: list[str] = ALL_METHODS
    ks: list[int] = [2]
    selection: Selection = Selection()
    atomic: list[File] = Field([], description="To train a commonsense model on first.")
    count_tokens: bool = False


class Ablating(Preset):
    name: str = Field(description=NAME_HELP)
    lexicon: list[File] = Field([], max_length=1, description="For Table 4: .dic or .dicx.")
    categories: str = ""


class Auditing(Settings):
    system: str = Field(description="A run of few-shot-causality.")
    source: Literal[*SOURCES]  # type: ignore[valid-type]


class DetectorTraining(Settings):
    seed: int = Field(1, ge=0, lt=2**32)


class DatasetJobs(Operations):
    serializer_class = DatasetSerializer

    @post(JobSerializer, 202)
    def generate(self, dataset: Dataset, body: Run) -> Job:
        """Add a system by running a generator. The same request resumes a run that stopped."""
        spec = body.spec(self.request, system=body.system, selection=body.selection)
        create = create_count if body.count_tokens else create_run
        return enqueue(offload(create, dataset, spec, choose_queue(body.queue)))

    @post(JobSerializer, 202)
    def try_method(self, dataset: Dataset, body: Trial) -> Job:
        """A generator's reply to one message. It adds no system."""
        spec = body.spec(self.request, system="trial")
        return enqueue(create_trial(dataset, spec, body.message, choose_queue(body.queue)))

    @post(JobSerializer, 202)
    def score(self, dataset: Dataset, body: Scoring) -> Job:
        """Compute automatic metrics."""
        spec = ScoringSpec(**body.model_dump(include=set(ScoringSpec.model_fields)))
        for metric in spec.build_metrics():
            require_permission(metric, is_administrator(self.request))
        with on_disk(body.lexicon) as files:
            return enqueue(
                offload(work.start, dataset, spec, files, None, choose_queue(body.queue, spec.uses_model))
            )

    @post(JobSerializer, 202)
    def detect(self, dataset: Dataset, body: Detecting) -> Job:
        """Tag idioms, metaphors and hyperbole in responses."""
        settings = body.configured(Detection, self.request)
        return enqueue(create_detection(dataset, settings, body.systems, choose_queue(body.queue)))

    @post(JobSerializer, 202)
    def tag(self, dataset: Dataset) -> Job:
        """Tag the posts that have no gold causes with the newest cause detector."""
        return enqueue(create_tagging_job(dataset))

    @post(JobSerializer, 202)
    def compare(self, dataset: Dataset, body: Comparing) -> Job:
        """Run Fu et al.'s comparison of the causality methods."""
        chosen = body.model_dump(include=set(ComparisonSpec.model_fields))
        spec = validated(ComparisonSpec, chosen | {"settings": body.configured(Comparison, self.request)})
        with on_disk(body.atomic) as files:
            return enqueue(
                offload(create_comparison, dataset, spec, files, choose_queue(body.queue), body.count_tokens)
            )

    @post(JobSerializer, 202)
    def ablate(self, dataset: Dataset, body: Ablating) -> Job:
        """Run Lee et al.'s ablation of the LoRA methods."""
        spec = validated(
            AblationSpec, {"name": body.name, "settings": body.configured(Ablation, self.request)}
        )
        with on_disk(body.lexicon) as files:
            return enqueue(
                offload(create_ablation, dataset, spec, files, body.categories, choose_queue(body.queue))
            )

    @post(StudySerializer, 201)
    def audit(self, dataset: Dataset, body: Auditing) -> Study:
        """Draft a study in which people judge a run's inferences."""
        return offload(audit_of, dataset, body.system, body.source)


class StudyJobs(Operations):
    serializer_class = StudySerializer

    @post(JobSerializer, 202)
    def judge(self, study: Study, body: Preset) -> Job:
        """Have a chat model do the study, apart from its raters."""
        settings = body.configured(Judge, self.request)
        return enqueue(create_judging(study, settings, choose_queue(body.queue, not settings.api)))

    @post(JobSerializer, 202)
    def train_detector(self, study: Study, body: DetectorTraining) -> Job:
        """Train a cause detector on the study's gold set."""
        return enqueue(create_training_job(study, body.seed))
