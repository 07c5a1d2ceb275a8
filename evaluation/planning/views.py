from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from annotation.access import dataset_for
from annotation.bulk import as_json
from annotation.corpus.selecting import eligible
from annotation.errors import InputError
from annotation.forms.study import StudyForm, starting_spec
from annotation.models import Dataset, Study
from annotation.offload import offload
from annotation.protocols import get_protocol
from evaluation.planning.forms import PlannerForm
from evaluation.planning.question import about_study
from evaluation.planning.work import plan_with_pilot

LINES = ["layer0", "layer1", "layer2"]


@require_POST
def plan(request: HttpRequest, pk: int) -> HttpResponse:
    """For the study form as it stands, unsaved."""
    dataset = dataset_for(request, pk)
    try:
        context = offload(_work_out, *_asked(dataset, request.GET.get("protocol", ""), request.POST))
    except InputError as error:
        context = {"problem": error}
    return render(request, "evaluation/planning/answer.html", context)


def _asked(dataset: Dataset, protocol: str, data: Any) -> tuple[dict[str, Any], Study | None]:
    start = starting_spec(dataset, get_protocol(protocol), in_rounds=False)
    form, planner = StudyForm(dataset, start, data), PlannerForm(dataset, start.protocol, data)
    for own in (form, planner):
        if not own.is_valid():
            problems = (f"{own[name].label}: {errors[0]}" for name, errors in own.errors.items())
            raise InputError(" ".join(problems) or "Complete the criteria first.")
    spec, given = (
        form.spec(),
        {name: value for name, value in planner.cleaned_data.items() if value is not None},
    )
    if len(spec.systems) < 2 or not spec.plan:
        raise InputError("Tick two or more systems, and give the smallest difference that matters.")
    items = eligible(dataset, spec, spec.systems).count()
    if not items:
        raise InputError("No item passes the filter and has a response from each system.")
    pilot = dataset.project.studies.filter(pk=given.pop("pilot") or 0).first()
    asked = about_study(spec, min(items, spec.items or items)) | given | {"most_items": items}
    return asked | {"raters": None if "tasks_per_rater" in given else len(spec.raters) or None}, pilot


def _work_out(asked: dict[str, Any], pilot: Study | None) -> dict[str, Any]:
    from evaluation.dashboard.drawing import power_curves
    from evaluation.planning.advice import WORTH_NAMING
    from evaluation.stats.basics import MIN_ITEMS

    found = plan_with_pilot(asked, pilot)
    question, curves = found["question"], list(zip(LINES, found["curves"], strict=False))
    variances = {name: question[name] for name in ("item", "rater", "noise")}
    for option in (options := found["designs"] or list(filter(None, [found["strongest"]]))):
        size = {
            name: option[name] or None for name in ("items", "raters_per_item", "double_rated", "stopping")
        }
        option["fill"] = as_json(size | variances)
    lines = [
        (colour, *([point[name] for point in curve["points"]] for name in ("answers", "power")))
        for colour, curve in curves
    ]
    rises = any(max(power) >= WORTH_NAMING for *_, power in lines)  # or the chart would look empty
    chart = power_curves(lines, question["power"]).inline() if rises else ""  # type: ignore[arg-type]
    legend = [(curve["name"], colour) for colour, curve in curves]
    return found | {"options": options, "chart": chart, "legend": legend, "least_items": MIN_ITEMS}
