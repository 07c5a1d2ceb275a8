"""What the lead can do from a cause study's page."""

from collections.abc import Callable
from functools import partial

from django.contrib import messages
from django.http import FileResponse, Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from annotation.access import dataset_for, signed_in, study_for
from annotation.causes import guidelines, rounds
from annotation.errors import InputError
from annotation.models import Study
from annotation.offload import offload
from annotation.raters import managing
from annotation.views.downloads import download
from evaluation.causes import leading
from evaluation.causes.jobs import create_training_job
from generation.causes.tagging import create_tagging_job, export_predictions
from generation.jobs.tasks import enqueue


def _number(data: QueryDict, name: str) -> float:
    try:
        return float(data.get(name, ""))
    except ValueError:
        raise InputError("Enter a number.") from None


def _whole(data: QueryDict, name: str) -> int:
    if not (text := data.get(name, "")).isdecimal() or len(text) > 9:
        raise InputError("Enter a whole number.")
    return int(text)


def _open(study: Study, data: QueryDict, lead: str) -> str:
    leading.open_round(study, _whole(data, "round"), data.get("waiver", ""), lead)
    return "The round is open. Annotators find it under the same links."


def _repeat(study: Study, data: QueryDict, lead: str) -> str:
    offload(rounds.repeat_round, study, _whole(data, "posts"))
    return "A further shared round is open."


def _close(study: Study, data: QueryDict, lead: str) -> str:
    offload(rounds.close_round, study, _whole(data, "round"))
    return "The round is closed. Everyone can now see its marks and discuss them."


def _team(study: Study, data: QueryDict, lead: str) -> str:
    if name := data.get("leave") or data.get("return"):
        offload(rounds.set_left, study, name, "leave" in data)
        return (
            f"{name} has left, and their open work is reassigned." if "leave" in data else f"{name} is back."
        )
    quotas = {r.name: _number(data, f"quota-{r.pk}") for r in study.raters.all() if f"quota-{r.pk}" in data}
    offload(rounds.set_quotas, study, quotas)
    return "The quotas are saved. Posts that nobody had begun are dealt again."


def _add(study: Study, data: QueryDict, lead: str) -> str:
    managing.add(study, data.get("name", ""), lead)
    return "The annotator is added. Send them their link."


def _guidelines(study: Study, data: QueryDict, lead: str) -> str:
    published = guidelines.publish(study, data.get("text", "").replace("\r\n", "\n"), lead)
    return f"Version {published.version} is in force. Annotators are shown it with their next task."


def _suggest(study: Study, data: QueryDict, lead: str) -> str:
    leading.suggest(study, _whole(data, "round"), "on" in data)
    return f"Suggestions are {'on' if 'on' in data else 'off'}."


def _train(study: Study, data: QueryDict, lead: str) -> str:
    enqueue(create_training_job(study))
    return ""


def _tag(study: Study, data: QueryDict, lead: str) -> str:
    enqueue(create_tagging_job(study.dataset))
    return ""


# Each takes the study, the form's data and the lead's name, and returns what to tell the lead.
ACTIONS: dict[str, Callable[[Study, QueryDict, str], str]] = {
    "open": _open,
    "repeat": _repeat,
    "close": _close,
    "team": _team,
    "add": _add,
    "guidelines": _guidelines,
    "suggest": _suggest,
    "train": _train,
    "tag": _tag,
}


@require_POST
def act(request: HttpRequest, pk: int, action: str) -> HttpResponse:
    study = study_for(request, pk)
    if action not in ACTIONS or not study.rounds.exists():
        raise Http404
    try:
        if not (outcome := ACTIONS[action](study, request.POST, signed_in(request).username)):
            return redirect(f"{study.get_absolute_url()}#detector")
        messages.success(request, outcome)
    except InputError as error:
        messages.error(request, str(error))
    return redirect(study)


def download_predictions(request: HttpRequest, pk: int) -> FileResponse:
    dataset = dataset_for(request, pk)
    return download(request, f"{dataset.name}-predicted-causes", partial(export_predictions, dataset))
