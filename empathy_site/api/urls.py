from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, JsonResponse
from django.urls import include, path, re_path
from django.views.decorators.csrf import csrf_exempt
from rest_framework.routers import SimpleRouter

from empathy_site.api import (
    datasets,
    document,
    importing,
    jobs,
    pairs,
    pay,
    projects,
    raters,
    results,
    rounds,
    starting,
    studies,
    texts,
    tools,
    trained,
)

RESOURCES: dict[str, list[Any]] = {
    "projects": [projects.Projects],
    "members": [projects.Members],
    "invitations": [projects.Invitations],
    "events": [projects.Events],
    "datasets": [datasets.Datasets, starting.DatasetJobs],
    "samples": [datasets.Samples],
    "items": [texts.Items],
    "systems": [texts.Systems],
    "responses": [texts.Responses],
    "figure-tags": [texts.FigureTags],
    "studies": [studies.Studies, importing.Importing, results.Results, rounds.Leading, starting.StudyJobs],
    "raters": [raters.Raters],
    "rounds": [rounds.Rounds],
    "pairs": [pairs.Pairs],
    "pay": [pay.Pay],
    "jobs": [jobs.Jobs],
    "models": [trained.Models],
    "": [tools.Tools],
}

router = SimpleRouter(use_regex_path=False)
for prefix, views in RESOURCES.items():
    for view in views:
        router.register(prefix, view, f"api-{view.__name__}")


@csrf_exempt
@login_not_required
def unknown(request: HttpRequest) -> JsonResponse:
    detail = "There is no such address. Each ends in a slash, and /api/ lists them."
    return JsonResponse({"code": "not_found", "detail": detail}, status=404)


urlpatterns = [
    path("api/v1/", include(router.urls)),
    path("api/v1/openapi.json", document.openapi, name="openapi"),
    path("api/", document.page, name="api"),
    re_path("^api/v", unknown),
]
