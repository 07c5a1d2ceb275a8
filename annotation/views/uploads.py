from pathlib import Path

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from annotation.access import WRITERS, find, project_for
from annotation.corpus import uploads
from annotation.corpus.parsing import IGNORE, METADATA, OUTPUTS, ROLES
from annotation.errors import InputError
from annotation.models import Dataset, Upload
from annotation.offload import offload

ROLE_LABELS = {
    "item_id": "Item id",
    "context": "Dialogue or post",
    "reference": "Human reference",
    "system": "System name",
    "response": "Response",
    "reply_id": "Reference id",
    "shown_as": "Posts or dialogues",
    OUTPUTS: "One system's responses",
    METADATA: "Keep as a column",
    IGNORE: "Ignore",
}


@require_POST
def upload(request: HttpRequest, pk: int) -> HttpResponse:
    received = uploads.receive(project_for(request, pk), *request.FILES.getlist("file"))
    return redirect("preview_upload", received.pk)


def preview(request: HttpRequest, pk: int) -> HttpResponse:
    found = find(request, Upload.objects.all(), "project", pk, WRITERS)
    data = request.POST
    if "discard" in data:
        uploads.discard(found)
        return redirect(found.project)
    # Text fields, since a column's name is not a safe field name.
    chosen = {
        name: role
        for name, role in zip(data.getlist("column"), data.getlist("role"), strict=False)
        if role in ROLES
    }
    name = data.get("name", Path(found.name).stem)
    kind = data.get("kind", "") if data.get("kind") in Dataset.Kind.values else ""
    refusal, all_replies = "", "all_replies" in data
    if "import" in data:
        try:
            imported = offload(uploads.confirm, found, chosen, name, kind, all_replies)
        except InputError as error:
            refusal = str(error)
        else:
            messages.success(request, imported.summary)
            return redirect(imported.dataset)
    context = {
        "upload": found,
        "project": found.project,
        "preview": offload(uploads.preview, found, chosen, kind, all_replies),
        "all_replies": all_replies,
        "refusal": refusal,
        "name": name,
        "existing": list(found.project.datasets.filter(ready=True).values_list("name", flat=True)),
        "roles": [(role, ROLE_LABELS.get(role, role.capitalize())) for role in ROLES],
        "kinds": Dataset.Kind.choices,
    }
    return render(request, "annotation/upload.html", context)
