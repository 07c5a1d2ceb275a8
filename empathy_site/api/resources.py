"""What every resource shares: whose objects it shows, and pages of them."""

from collections.abc import Collection
from typing import Any, ClassVar

from django.db.models import Count, IntegerField, Model, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.http import HttpRequest
from django_filters import NumberFilter
from django_filters.rest_framework import DjangoFilterBackend, FilterSet
from rest_framework.mixins import ListModelMixin, RetrieveModelMixin
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.pagination import PageNumberPagination
from rest_framework.parsers import FormParser, MultiPartParser
from rest_framework.renderers import JSONRenderer
from rest_framework.serializers import ModelSerializer
from rest_framework.viewsets import GenericViewSet

from annotation.access import MAX_ID, READERS, WRITERS, find, role_in, signed_in, visible
from empathy_site.api.tokens import TokenAuthentication


def count_of(rows: QuerySet[Any], parent: str) -> Coalesce:
    """For an annotation. Unlike a join, it is worked out only for the rows on the page."""
    own = (
        rows.filter(**{parent: OuterRef("pk")}).order_by().values(parent).annotate(n=Count("pk")).values("n")
    )
    return Coalesce(Subquery(own, IntegerField()), 0)


class Shown(ModelSerializer[Any]):
    """How one kind of object is shown, and to whom."""

    project_path: ClassVar[str] = "project"
    roles: ClassVar[Collection[str]] = READERS

    def get_fields(self) -> dict[str, Any]:
        for field in (fields := super().get_fields()).values():
            field.read_only, field.required = True, False
        return fields

    @classmethod
    def rows(cls) -> QuerySet[Any]:
        """With all that the fields need, so that a page costs the same queries at any length."""
        return QuerySet(cls.Meta.model)

    @classmethod
    def seen_by(cls, request: HttpRequest) -> QuerySet[Any]:
        return visible(request, cls.rows(), cls.project_path, cls.roles).order_by("pk")

    @classmethod
    def find(cls, request: HttpRequest, pk: int, roles: Collection[str] | None = None) -> Any:
        return find(request, cls.rows(), cls.project_path, pk, roles or cls.roles)

    def for_writers(self, found: Model, secret: str | None) -> str | None:
        return secret if role_in(self.context["request"], found) in WRITERS else None


class Pages(PageNumberPagination):
    page_size, max_page_size = 100, 1000
    page_size_query_param = "page_size"


class AlwaysJson(BaseContentNegotiation):
    """`format` is then free to name an export's."""

    def select_parser(self, request: Any, parsers: Any) -> Any:
        return next((one for one in parsers if request.content_type.lower().startswith(one.media_type)), None)

    def select_renderer(self, request: Any, renderers: Any, format_suffix: Any = None) -> Any:
        return renderers[0], renderers[0].media_type


def by_id(path: str) -> NumberFilter:
    """A model choice would tell whether an id exists in another project."""
    return NumberFilter(path, min_value=1, max_value=MAX_ID, decimal_places=0)


class Filters(FilterSet):  # type: ignore[misc]
    def is_valid(self) -> bool:
        """A misspelt filter would otherwise give everything."""
        super().is_valid()
        for name in self.data.keys() - {*self.filters, Pages.page_query_param, Pages.page_size_query_param}:
            self.form.errors[name] = self.form.error_class(
                [f"Not a filter. They are: {', '.join(self.filters) or 'none'}."]
            )
        return not self.form.errors


class Operations(GenericViewSet[Any]):
    """Operations on the objects that `serializer_class` shows."""

    serializer_class: type[Shown]
    authentication_classes = [TokenAuthentication]
    permission_classes = []  # `find` checks the role
    renderer_classes = [JSONRenderer]
    parser_classes = [MultiPartParser, FormParser]  # `read_body` reads JSON, within Django's limit on size
    content_negotiation_class = AlwaysJson
    metadata_class = None
    lookup_value_converter = "int"

    @property
    def default_response_headers(self) -> dict[str, str]:
        return super().default_response_headers | {"Cache-Control": "no-store"}

    @property
    def actor(self) -> str:
        return signed_in(self.request).username

    def get_queryset(self) -> QuerySet[Any]:
        if getattr(self, "swagger_fake_view", False):
            return self.serializer_class.rows()
        return self.serializer_class.seen_by(self.request)

    def get_object(self) -> Any:
        return self.serializer_class.find(self.request, self.kwargs["pk"])


class Resource(ListModelMixin, RetrieveModelMixin, Operations):
    pagination_class = Pages
    filter_backends = [DjangoFilterBackend]

    def paginate_queryset(self, queryset: Any) -> list[Any]:
        """By ids first, so that the database sorts numbers and not whole rows."""
        ids = super().paginate_queryset(queryset.values_list("pk", flat=True))
        return list(self.get_queryset().filter(pk__in=ids))
