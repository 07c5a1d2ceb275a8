from pathlib import Path

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from annotation.access import WRITERS, find, project_for, signed_in
from annotation.corpus.uploads import discard, receive
from annotation.errors import InputError, validated
from annotation.judgments.roles import EXPORTED, IGNORE, METADATA, ROLES
from annotation.management.options import names
from annotation.models import Upload
from annotation.offload import offload
from evaluation.importing import uploads
from evaluation.importing.studies import Options

ROLE_GROUPS = {
    "Who judged what": {
        "item_id": "Item id, or part of it",
        "rater": "Rater",
        "criterion": "Criterion's name",
    },
    "Ratings": {
        "system": "System's name",
        "score": "Score",
        "criterion_score": "One criterion's scores",
        "system_score": "One system's scores",
        "rater_score": "One rater's scores",
    },
    "A/B choices": {
        "system_a": "First system's name",
        "system_b": "Second system's name",
        "pair": "Both systems' names",
        "winner": "Winner",
        "criterion_winner": "One criterion's winners",
        "rater_winner": "One rater's winners",
    },
    "Causes": {
        "sentence": "Sentence's number",
        "cause": "Cause, 0 or 1",
        "text": "Sentence's text",
        "tagged": "Post with <cause> tags",
        "quote": "Quoted cause",
        "spans": "Marked spans",
        "reply_id": "Reply's id",
    },
    "Texts": {
        "context": "Dialogue or post",
        "response": "Response",
        "response_a": "First response",
        "response_b": "Second response",
        "reply": "Reply",
    },
    "Other": {
        METADATA: "Keep, if about the item",
        IGNORE: "Ignore",
        "seconds": "Seconds taken",
        "position": "Position on screen",
    },
}


@require_POST
def upload(request: HttpRequest, pk: int) -> HttpResponse:
    received = receive(project_for(request, pk), *request.FILES.getlist("file"))
    return redirect("preview_judgments", received.pk)


def preview(request: HttpRequest, pk: int) -> HttpResponse:
    found, data = find(request, Upload.objects.all(), "project", pk, WRITERS), request.POST
    if "discard" in data:
        discard(found)
        return redirect(found.project)
    # Only what the user changed is a choice, so that the other columns' roles can follow from it.
    given = zip(data.getlist("column"), data.getlist("role"), data.getlist("was"), strict=False)
    chosen = {name: role for name, role, was in given if role in ROLES and role != was}
    lists = {name: names(data.get(name, "")) for name in ("scale", "labels")}
    options = validated(Options, {"dataset": data.get("dataset", ""), "map": chosen, **lists})
    name, refusal = data.get("name", Path(found.name).stem), ""
    if "import" in data:
        try:
            done = offload(uploads.confirm, found, name, options, signed_in(request).username)
        except InputError as error:
            refusal = str(error)
        else:
            messages.success(request, done.summary)
            return redirect("results", done.study.pk)
    shown = offload(uploads.preview, found, options)
    context = {
        "upload": found,
        "project": found.project,
        "preview": shown,
        "refusal": refusal,
        "name": name,
        "options": options,
        "datasets": found.project.datasets.filter(ready=True).order_by("-pk").values_list("name", flat=True),
        "exported": set(EXPORTED).difference(*ROLE_GROUPS.values()),
        "groups": [(group, list(roles.items())) for group, roles in ROLE_GROUPS.items()],
    }
    return render(request, "evaluation/import.html", context)
