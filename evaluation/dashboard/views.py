from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header

from annotation.access import study_for
from annotation.corpus.columns import item_columns
from annotation.errors import InputError
from annotation.studies.progress import is_running
from evaluation.dashboard import work
from evaluation.dashboard.evidence import evidence
from evaluation.dashboard.trace import Trace
from evaluation.tables import breakdown_tables

ITEMS_PER_PAGE = 10


def results(request: HttpRequest, pk: int) -> HttpResponse:
    study = study_for(request, pk)
    return render(request, "evaluation/results.html", {"study": study, "figures": work.figures(study)})


def charts(request: HttpRequest, pk: int) -> HttpResponse:
    """Loaded after the page, so that the numbers do not wait for the drawing."""
    return render(request, "evaluation/charts.html", {"charts": work.charts(study_for(request, pk))})


def breakdown(request: HttpRequest, pk: int) -> HttpResponse:
    study, column = study_for(request, pk), request.GET.get("by", "").replace("\0", "")
    context = {"study": study, "columns": item_columns(study.dataset), "by": column}
    try:
        found = work.breakdown(study, column) if column else None
    except InputError as error:
        return render(request, "evaluation/breakdown.html", context | {"problem": error}, status=400)
    tables = list(breakdown_tables(found, study.spec.names, is_running(study))) if found else []
    return render(request, "evaluation/breakdown.html", context | {"tables": tables})


def download(request: HttpRequest, pk: int) -> HttpResponse:
    study = study_for(request, pk)
    disposition = content_disposition_header(True, f"{study.name}-results.json") or ""
    headers = {"Content-Disposition": disposition}
    return JsonResponse(
        work.results(study, "excluded" in request.GET), headers=headers, json_dumps_params={"indent": 2}
    )


def items(request: HttpRequest, pk: int) -> HttpResponse:
    study, trace = study_for(request, pk), Trace.from_query(request.GET)
    page = Paginator(work.traced_items(study, trace), ITEMS_PER_PAGE).get_page(request.GET.get("page"))
    context = {"study": study, "trace": trace, "page": page, "items": evidence(study, list(page), trace)}
    return render(request, "evaluation/items.html", context)
