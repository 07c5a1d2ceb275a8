"""Following background work, and what it leaves."""

from functools import partial
from typing import Any

from django.db.models import QuerySet
from django.http import FileResponse, HttpResponse
from django_filters import CharFilter, ChoiceFilter

from annotation.errors import InputError
from annotation.models import Study
from annotation.views.downloads import download
from empathy_site.api.datasets import TableQuery
from empathy_site.api.operations import DOCUMENT, FILE, get, operation, post
from empathy_site.api.resources import Filters, Resource, Shown, by_id
from evaluation.judges import settings as judging
from evaluation.judges.jobs import export_judge
from evaluation.judges.work import assessment
from evaluation.scoring import datasets as scoring
from evaluation.scoring import work
from generation.jobs import states, views
from generation.jobs.tasks import enqueue
from generation.lora.examples import export_text
from generation.lora.recipes import PREVIEW
from generation.models import Job


class JobSerializer(Shown):
    class Meta:
        model = Job
        fields = [
            *(
                "id",
                "project",
                "dataset",
                "parent",
                "kind",
                "title",
                "state",
                "queue",
                "stage",
                "done",
                "total",
            ),
            *("unit", "seconds_left", "error", "created", "started", "finished", "spec"),
        ]

    @classmethod
    def rows(cls) -> QuerySet[Any]:
        return Job.objects.defer("items", "result", "losses", "provenance")


def _finished(job: Job) -> Job:
    if job.state != Job.State.DONE:
        raise InputError(f"This job is {job.state}, so it has no result. {job.error}".strip())
    return job


class Jobs(Resource):
    """Background work, such as generation and training. Ask until `state` is done, failed or cancelled."""

    serializer_class = JobSerializer

    class filterset_class(Filters):
        project = by_id("project")
        dataset = by_id("dataset")
        parent = by_id("parent")
        kind = CharFilter()
        state = ChoiceFilter(choices=Job.State.choices)

    @get(DOCUMENT)
    def result(self, job: Job) -> dict[str, Any]:
        """What the matching command prints with `--format json`, and the `provenance`."""
        if _finished(job).kind == scoring.KIND:
            return work.document(job)
        found = {**job.result, "provenance": job.provenance}
        if job.kind == judging.KIND:
            found |= assessment(Study.objects.get(pk=job.spec["study"]), job.pk)
        return found

    @get(FILE)
    def export(self, job: Job, query: TableQuery) -> FileResponse:
        """A scoring's values for each response, a judge's answers, or a preview's training text."""
        tables = {
            scoring.KIND: ("scores", partial(work.export, job.pk)),
            judging.KIND: ("model-labelled", partial(export_judge, job)),
            PREVIEW: ("training-text", partial(export_text, job)),
        }
        if _finished(job).kind not in tables:
            raise InputError("This kind of job leaves no table. Its responses are in its dataset.")
        name, export = tables[job.kind]
        return download(self.request, f"{job.kind}-{job.pk}-{name}", export)

    @get(FILE)
    def log(self, job: Job) -> HttpResponse:
        """Its log, as text."""
        return views.log(self.request, job.pk)

    @post(JobSerializer)
    def cancel(self, job: Job) -> Job:
        """Stop it. What it saved is kept."""
        states.cancel(job)
        return job

    @post(JobSerializer)
    def retry(self, job: Job) -> Job:
        """Go on with a failed or cancelled job, from what it saved."""
        states.retry(job := job.parent or job)
        return enqueue(job)

    @post(JobSerializer)
    def move_to_cpu(self, job: Job) -> Job:
        """Stop waiting for a GPU."""
        states.move(job, Job.Queue.CPU)
        return enqueue(job)

    @operation(None)
    def destroy(self, job: Job) -> None:
        """Discard a failed or cancelled job, with what it saved."""
        if not states.discard(job):
            raise InputError(f"This job is {job.state}. Only a failed or cancelled one can be discarded.")
