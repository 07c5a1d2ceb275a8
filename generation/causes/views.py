from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from annotation.access import dataset_for
from annotation.errors import InputError
from annotation.forms.files import on_disk
from annotation.offload import offload
from generation.causes.imported import import_causes


@require_POST
def upload(request: HttpRequest, pk: int) -> HttpResponse:
    dataset = dataset_for(request, pk)
    try:
        if "file" not in request.FILES:
            raise InputError("Choose a file of causes.")
        with on_disk([request.FILES["file"]]) as files:
            messages.success(request, offload(import_causes, dataset, *files[0], {}))
    except InputError as error:
        messages.error(request, str(error))
    return redirect("dataset_details", pk)
