from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import urlencode

from annotation.access import dataset_for
from annotation.corpus.browsing import item_views
from annotation.corpus.filters import Selection
from annotation.corpus.managing import delete_dataset, in_use, set_kind
from annotation.corpus.selecting import matching, save_sample, select_items
from annotation.errors import InputError, quoted
from annotation.forms import errors_into
from annotation.forms.selection import SelectionForm
from annotation.models import Dataset

ITEMS_PER_PAGE = 20


def browse(request: HttpRequest, pk: int) -> HttpResponse:
    """The filter is in the query string. Posting a name saves what it selects as a sample."""
    dataset = dataset_for(request, pk)
    form = SelectionForm(dataset, request.GET)
    context: dict[str, object] = {"dataset": dataset, "form": form}
    if form.is_valid():
        with errors_into(form):
            selection = form.selection()
            page = _page_of_ids(dataset, selection, request.GET.get("page"))
            items = dataset.items.in_bulk(list(page))
            context |= {
                "page": page,
                "selection": selection,
                "views": item_views(dataset, map(items.__getitem__, page)),
            }
            if request.method == "POST":
                sample = save_sample(dataset, request.POST.get("name", ""), selection)
                messages.success(request, f"Saved {quoted(sample.name)}. Runs and studies can now use it.")
                return redirect(f"{reverse('dataset', args=[pk])}?{urlencode({'sample': sample.name})}")
    return render(request, "annotation/dataset.html", context)


def _page_of_ids(dataset: Dataset, selection: Selection, number: str | None) -> Page[int]:
    in_file_order = matching(dataset, selection).order_by("pk").values_list("pk", flat=True)
    # A search reads every text, and a paginator would run it twice.
    matches = list(in_file_order) if selection.filter.search and not selection.items else in_file_order
    ids = select_items(dataset, selection) if selection.items else matches
    return Paginator(ids, ITEMS_PER_PAGE).get_page(number)


def details(request: HttpRequest, pk: int) -> HttpResponse:
    dataset = dataset_for(request, pk)
    if request.method == "POST":
        try:
            if "delete" in request.POST:
                delete_dataset(dataset, request.POST.get("confirm", ""))
                messages.success(request, f"Deleted {quoted(dataset.name)}.")
                return redirect(dataset.project)
            set_kind(dataset, request.POST.get("kind", ""))
            messages.success(request, f"Items are now shown as {dataset.kind}.")
            return redirect("dataset_details", pk)
        except InputError as error:
            messages.error(request, str(error))
    context = {
        "dataset": dataset,
        "systems": dataset.systems.filter(ready=True).annotate(size=Count("responses")).order_by("pk"),
        "samples": dataset.samples.annotate(size=Count("items")).order_by("name"),
        "kinds": Dataset.Kind.choices,
        "in_use": in_use(dataset),
    }
    status = 400 if request.method == "POST" else 200
    return render(request, "annotation/dataset_details.html", context, status=status)
