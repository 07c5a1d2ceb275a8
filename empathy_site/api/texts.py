"""What a dataset holds: items, systems, responses and their figurative tags."""

from typing import Any

from django.db.models import QuerySet
from django_filters import BooleanFilter, CharFilter, ChoiceFilter
from rest_framework.serializers import BooleanField, CharField, IntegerField, SerializerMethodField

from annotation.corpus.filters import Settings
from annotation.models import Item, Response, System
from empathy_site.api.operations import operation
from empathy_site.api.resources import Filters, Resource, Shown, by_id, count_of
from generation.figurative import FIGURES
from generation.models import FigureTag


class ItemSerializer(Shown):
    project_path = "dataset__project"

    item_id = CharField(source="key", help_text="Its id in your files.")
    columns = SerializerMethodField(help_text="Your own.")

    class Meta:
        model = Item
        fields = ["id", "dataset", "item_id", "context", "situation", "emotion", "split", "columns"]

    @classmethod
    def rows(cls) -> QuerySet[Any]:
        return Item.objects.filter(dataset__ready=True).prefetch_related("attributes")

    def get_columns(self, item: Item) -> dict[str, str]:
        return {one.name: one.value for one in item.attributes.all()}


class Items(Resource):
    """Dialogues and posts."""

    serializer_class = ItemSerializer

    class filterset_class(Filters):
        dataset = by_id("dataset")
        sample = by_id("samples")
        item_id = CharFilter("key")
        split = CharFilter(lookup_expr="iexact")
        emotion = CharFilter()
        search = CharFilter("context", "icontains")


class SystemSerializer(Shown):
    project_path = "dataset__project"

    responses = IntegerField(source="size")

    class Meta:
        model = System
        fields = ["id", "dataset", "name", "responses", "provenance"]

    @classmethod
    def rows(cls) -> QuerySet[Any]:
        own = System.objects.filter(ready=True, dataset__ready=True)
        return own.annotate(size=count_of(Response.objects.all(), "system"))


class Systems(Resource):
    """Whatever wrote responses. The human references are the system `reference`."""

    serializer_class = SystemSerializer

    class filterset_class(Filters):
        dataset = by_id("dataset")
        name = CharFilter()


class ResponseSerializer(Shown):
    project_path = "system__dataset__project"

    item_id = CharField(source="item.key")
    system = CharField(source="system.name")
    reply_id = CharField()

    class Meta:
        model = Response
        fields = ["id", "item", "item_id", "system", "reply_id", "text", "details"]

    @classmethod
    def rows(cls) -> QuerySet[Any]:
        own = Response.objects.filter(system__ready=True, system__dataset__ready=True)
        return own.select_related("item", "system").defer("item__context", "system__provenance")


class Responses(Resource):
    """What each system replied. For all of them at once, export the dataset."""

    serializer_class = ResponseSerializer

    class filterset_class(Filters):
        dataset = by_id("system__dataset")
        item = by_id("item")
        item_id = CharFilter(method=lambda rows, _, key: rows.filter(item__in=Item.objects.filter(key=key)))
        system = CharFilter("system__name")
        search = CharFilter("text", "icontains")


class FigureTagSerializer(Shown):
    project_path = "response__system__dataset__project"

    present = BooleanField(help_text="The correction if there is one, else what was detected.")

    class Meta:
        model = FigureTag
        fields = [
            "id",
            "response",
            "start",
            "end",
            "figure",
            "detected",
            "corrected",
            "corrected_by",
            "present",
        ]


class Correction(Settings):
    present: bool


class FigureTags(Resource):
    """Whether a sentence of a response holds an idiom, a metaphor or a hyperbole."""

    serializer_class = FigureTagSerializer

    class filterset_class(Filters):
        dataset = by_id("response__system__dataset")
        response = by_id("response")
        figure = ChoiceFilter(choices=[(one, one) for one in FIGURES])
        detected = BooleanFilter()

    @operation(FigureTagSerializer)
    def partial_update(self, tag: FigureTag, body: Correction) -> FigureTag:
        """Correct a tag."""
        tag.correct(body.present, self.actor)
        return tag
