"""Datasets: importing, reading and exporting them."""

from collections.abc import Collection
from functools import partial
from typing import Any, Literal

from django.db.models import Prefetch, QuerySet
from django.http import FileResponse
from django_filters import CharFilter
from pydantic import Field
from rest_framework.serializers import IntegerField, SerializerMethodField

from annotation.corpus import uploads
from annotation.corpus.exporting import export_dataset
from annotation.corpus.filters import Selection, Settings
from annotation.corpus.managing import delete_dataset, set_kind
from annotation.corpus.mapping import by_column
from annotation.corpus.parsing import ROLES
from annotation.corpus.selecting import save_sample
from annotation.errors import InputError
from annotation.files.writing import WRITERS
from annotation.forms.files import on_disk
from annotation.models import Dataset, Item, Sample, System
from annotation.names import Name
from annotation.offload import offload
from annotation.views.downloads import download
from empathy_site.api.inputs import Confirmation, File, Id
from empathy_site.api.operations import FILE, Done, get, operation, post
from empathy_site.api.projects import InProject
from empathy_site.api.resources import Filters, Resource, Shown, by_id, count_of
from generation.causes import imported
from generation.causes.tagging import export_predictions
from generation.figurative.counts import export_tags

Kind = Literal["dialogues", "posts"]
TableFormat = Literal[*WRITERS]  # type: ignore[valid-type]
TABLES = {"responses": export_dataset, "figures": export_tags, "predicted-causes": export_predictions}


class DatasetSerializer(Shown):
    items = IntegerField(source="size")
    systems = SerializerMethodField()

    class Meta:
        model = Dataset
        fields = ["id", "project", "name", "kind", "items", "systems", "created"]

    @classmethod
    def rows(cls) -> QuerySet[Any]:
        finished = System.objects.filter(ready=True).only("name", "dataset").order_by("pk")
        own = Dataset.objects.filter(ready=True).annotate(size=count_of(Item.objects.all(), "dataset"))
        return own.prefetch_related(Prefetch("systems", finished, to_attr="finished"))

    def get_systems(self, dataset: Any) -> list[str]:
        return [system.name for system in dataset.finished]


class Mapped(Settings):
    map: dict[str, str | list[str]] = Field(
        {},
        description='By role, its column: {"context": "Dialogue"}, or a list of columns.',
    )

    def columns(self, roles: Collection[str]) -> dict[str, str]:
        return by_column(
            [
                (role, one)
                for role, own in self.map.items()
                for one in ([own] if isinstance(own, str) else own)
            ],
            roles,
            "map",
        )


class DatasetImport(Mapped, InProject):
    name: Name = Field(description="An existing dataset gains what it lacks.")
    files: list[File] = Field(
        min_length=1, description="One table or log, or text files with a line per item."
    )
    kind: Kind | None = Field(None, description="Guessed when absent.")
    all_replies: bool = Field(False, description="Of a forum, not only the empathetic ones.")


class KindChange(Settings):
    kind: Kind


class CausesImport(Mapped):
    file: File


class TableQuery(Settings):
    format: TableFormat = "csv"


class DatasetTableQuery(TableQuery):
    table: Literal[*TABLES] = "responses"  # type: ignore[valid-type]


class Datasets(Resource):
    """Items, with a response from each system."""

    serializer_class = DatasetSerializer

    class filterset_class(Filters):
        project = by_id("project")
        name = CharFilter()

    @operation(DatasetSerializer, 201)
    def create(self, body: DatasetImport) -> Dataset:
        """Import items and responses, all or nothing. The same file again adds nothing."""
        project, chosen = body.find_project(self.request), body.columns(ROLES)
        upload = uploads.receive(project, *body.files)
        try:
            return offload(
                uploads.confirm, upload, chosen, body.name, body.kind or "", body.all_replies
            ).dataset
        except InputError:
            uploads.discard(upload)
            raise

    @operation(DatasetSerializer)
    def partial_update(self, dataset: Dataset, body: KindChange) -> Dataset:
        """Show its items as dialogues or as posts."""
        set_kind(dataset, body.kind)
        return dataset

    @operation(None)
    def destroy(self, dataset: Dataset, query: Confirmation) -> None:
        """Delete a dataset that no study uses, with its name as `confirm`."""
        delete_dataset(dataset, query.confirm)

    @get(FILE)
    def export(self, dataset: Dataset, query: DatasetTableQuery) -> FileResponse:
        """Its responses, figurative tags or predicted causes as a table."""
        name = f"{dataset.name}-{query.table}".removesuffix("-responses")
        return download(self.request, name, partial(TABLES[query.table], dataset))

    @post(Done)
    def causes(self, dataset: Dataset, body: CausesImport) -> str:
        """Add causes that were marked elsewhere, for the LoRA generators."""
        with on_disk([body.file]) as files:
            return offload(imported.import_causes, dataset, *files[0], body.columns(imported.ALIASES))


class SampleSerializer(Shown):
    project_path = "dataset__project"

    items = IntegerField(source="size")

    class Meta:
        model = Sample
        fields = ["id", "dataset", "name", "description", "items"]

    @classmethod
    def rows(cls) -> QuerySet[Any]:
        return Sample.objects.annotate(size=count_of(Sample.items.through.objects.all(), "sample"))


class NewSample(Settings):
    dataset: Id
    name: Name
    selection: Selection = Selection()


class Samples(Resource):
    """Saved selections of items, which runs and studies can name."""

    serializer_class = SampleSerializer

    class filterset_class(Filters):
        dataset = by_id("dataset")
        name = CharFilter()

    @operation(SampleSerializer, 201)
    def create(self, body: NewSample) -> Sample:
        """Save the items that a selection gives now."""
        return offload(
            save_sample, DatasetSerializer.find(self.request, body.dataset), body.name, body.selection
        )
