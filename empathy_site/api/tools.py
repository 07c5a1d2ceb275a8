"""What belongs to no project: the methods on offer, the workers, and the planner."""

from typing import Any, Self

from django.shortcuts import get_object_or_404
from pydantic import Field, model_validator

from annotation.access import visible
from annotation.models import Study
from annotation.offload import offload
from empathy_site.api.inputs import Id
from empathy_site.api.operations import DOCUMENT, get, post
from empathy_site.api.projects import ProjectSerializer
from empathy_site.api.resources import Operations
from evaluation.ablation.spec import Ablation
from evaluation.comparison.spec import Comparison
from evaluation.judges.settings import Judge
from evaluation.metrics import METRICS
from evaluation.planning.question import Question
from evaluation.planning.work import plan_with_pilot
from evaluation.training import TRAINERS
from generation.figurative.detection import Detection
from generation.jobs.workers import live_workers
from generation.methods.registry import METHODS
from generation.presets import described

KINDS: dict[str, dict[str, Any]] = {
    "generators": METHODS,
    "trainers": TRAINERS,
    "metrics": METRICS,
    "jobs": {"detect": Detection, "compare": Comparison, "ablate": Ablation, "judge": Judge},
}


class Planning(Question):
    pilot: Id | None = Field(None, description="A study to take the variances from.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        """Left to `Question`, once the pilot has given the protocol and the variances."""
        return self

    def asked(self) -> dict[str, Any]:
        return self.model_dump(exclude_unset=True, exclude={"pilot"})


class Tools(Operations):
    serializer_class = ProjectSerializer

    @get(DOCUMENT, detail=False)
    def methods(self) -> dict[str, Any]:
        """Presets and settings' schemas of the `generators`, `trainers`, `metrics` and other `jobs`."""
        return {group: described(kinds) for group, kinds in KINDS.items()}

    @get(DOCUMENT, detail=False)
    def workers(self) -> dict[str, Any]:
        """The `workers` that are running."""
        return {"workers": list(live_workers().values("name", "device", "queues"))}

    @post(DOCUMENT, detail=False)
    def plan(self, body: Planning) -> dict[str, Any]:
        """The items, raters and cost that a study needs: the document of `plan --format json`."""
        pilot = body.pilot and get_object_or_404(
            visible(self.request, Study.objects.all(), "project"), pk=body.pilot
        )
        return offload(plan_with_pilot, body.asked(), pilot or None)
