from functools import partial

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import content_disposition_header

from annotation.access import dataset_for, signed_in
from annotation.documents import Json
from annotation.forms import errors_into
from annotation.forms.files import on_disk
from annotation.models import Dataset
from annotation.names import REFERENCE
from annotation.offload import offload
from annotation.views.downloads import download
from evaluation.scoring import work
from evaluation.scoring.datasets import KIND, finished_scorings
from evaluation.scoring.forms import ScoringForm
from evaluation.scoring.layout import columns_of, metrics_of, table_rows
from generation.jobs.tasks import enqueue
from generation.jobs.views import job_for
from generation.models import Job
from generation.models.jobs import ACTIVE

ITEMS_PER_PAGE = 10
EARLIER = 10


def score(request: HttpRequest, pk: int) -> HttpResponse:
    dataset = dataset_for(request, pk)
    form = ScoringForm(dataset, request.POST or None, request.FILES or None)
    if form.is_valid():
        with errors_into(form), on_disk(filter(None, [form.cleaned_data["lexicon"]])) as files:
            spec = form.spec(signed_in(request).is_superuser)
            job = offload(work.start, dataset, spec, files, form.last, form.chosen_queue(spec.uses_model))
            return redirect(enqueue(job))
    return render(request, "evaluation/scoring/score.html", {"dataset": dataset, "form": form})


def newest(request: HttpRequest, pk: int) -> HttpResponse:
    dataset = dataset_for(request, pk)
    if job := finished_scorings(dataset).first():
        return leaderboard(request, job.pk)
    return render(request, "evaluation/scoring/leaderboard.html", _frame(dataset))


def _frame(dataset: Dataset) -> Json:
    under_way = dataset.jobs.filter(kind=KIND, state__in=ACTIVE).only("title", "dataset").last()
    return {"dataset": dataset, "under_way": under_way}


def _view(request: HttpRequest, pk: int) -> Json:
    """A finished scoring, and the metric and grouping that the address asks for."""
    job = job_for(request, pk, kind=KIND, state=Job.State.DONE)
    board, columns = job.result, columns_of(job.result)
    column = next((one for one in columns if one["key"] == request.GET.get("metric")), columns[0])
    table = board["methods"] if "grouped" in request.GET and board["methods"] else board
    shown = {"columns": columns, "column": column, "rows": table_rows(board, table, column["key"])}
    return {
        "job": job,
        "dataset": job.dataset,
        "board": board,
        "table": table,
        "grouped": table is not board,
    } | shown


def leaderboard(request: HttpRequest, pk: int) -> HttpResponse:
    view = _view(request, pk)
    dataset, board = view["dataset"], view["board"]
    context = {
        "tests": [test for test in view["table"]["comparisons"] if test["metric"] == view["column"]["key"]],
        "metrics": metrics_of(board),
        "unscored": [name for name in dataset.system_ids() if name not in (*board["order"], REFERENCE)],
        "scorings": finished_scorings(dataset)[:EARLIER],
        "has_studies": bool(work.judged_studies(dataset)),
    }
    return render(request, "evaluation/scoring/leaderboard.html", view | _frame(dataset) | context)


def chart(request: HttpRequest, pk: int) -> HttpResponse:
    view = _view(request, pk)
    key, rows = view["column"]["key"], []
    for row in view["rows"]:
        cell = next(cell for cell in row["cells"] if cell["key"] == key)
        if cell["number"] is not None:
            url = reverse(
                "scored_responses", args=[pk], query={"metric": key, "system": [*row["runs"], REFERENCE][0]}
            )
            rows.append((f"{row['name']}: {cell['value']}", cell["number"], cell["bounds"], url))
    return HttpResponse(offload(work.chart, rows) if rows else "No system has a value.")


def human(request: HttpRequest, pk: int) -> HttpResponse:
    view = _view(request, pk)
    names = {study.pk: study.spec.names for study in work.judged_studies(view["dataset"])}
    context = {"studies": work.against_people(view["job"]), "names": names}
    return render(request, "evaluation/scoring/human.html", view | context)


def responses(request: HttpRequest, pk: int) -> HttpResponse:
    view = _view(request, pk)
    board, lowest_first = view["board"], request.GET.get("order") == "lowest"
    systems = [*board["order"], *[REFERENCE] * bool(board["references"])]
    system = request.GET["system"] if request.GET.get("system") in systems else systems[0]
    page = Paginator(range(board["items"]), ITEMS_PER_PAGE).get_page(request.GET.get("page"))
    shown = slice(page.start_index() - 1, page.end_index())
    items = offload(work.responses, pk, view["column"]["key"], system, lowest_first, shown)
    context = {
        "systems": systems,
        "system": system,
        "lowest_first": lowest_first,
        "page": page,
        "items": items,
    }
    return render(request, "evaluation/scoring/responses.html", view | context)


def export(request: HttpRequest, pk: int) -> HttpResponseBase:
    view = _view(request, pk)
    job, name = view["job"], f"{view['dataset'].name}-scores"
    if request.GET.get("format") != "json":
        return download(request, name, partial(work.export, pk))
    headers = {"Content-Disposition": content_disposition_header(True, f"{name}.json") or ""}
    return JsonResponse(work.document(job), headers=headers, json_dumps_params={"indent": 2})
