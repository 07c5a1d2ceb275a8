"""Settling the post-reply pairs of closed rounds into the gold set."""

from dataclasses import asdict
from functools import cached_property
from typing import Any, Literal

from django.db.models import QuerySet
from django_filters import BooleanFilter, CharFilter
from pydantic import Field
from rest_framework.serializers import CharField, SerializerMethodField

from annotation.causes import consensus
from annotation.causes.marks import parse_spans
from annotation.causes.pairs import Pair, load_pairs
from annotation.corpus.filters import Settings
from annotation.models import Comment, Round, Unit
from empathy_site.api.operations import post, put
from empathy_site.api.resources import Filters, Resource, Shown, by_id


class CommentSerializer(Shown):
    class Meta:
        model = Comment
        fields = ["author", "by_lead", "text", "created"]


class PairSerializer(Shown):
    project_path = "study__project"

    item_id = CharField(source="item.key")
    text = CharField(source="item.context")
    marks = SerializerMethodField(help_text="The reply, sentences, answers, majority, standing and gold.")
    comments = CommentSerializer(many=True)

    class Meta:
        model = Unit
        fields = ["id", "study", "round", "item_id", "text", "marks", "comments"]

    @classmethod
    def rows(cls) -> QuerySet[Any]:
        closed = Unit.objects.filter(round__state=Round.State.CLOSED)
        return closed.select_related("item", "round").prefetch_related("comments")

    @cached_property
    def _pairs(self) -> dict[int, Pair]:
        """Of the whole page."""
        units: Any = self.root.instance if self.parent else [self.instance]
        return {pair.unit: pair for pair in load_pairs(Unit.objects.filter(pk__in=[one.pk for one in units]))}

    def get_marks(self, unit: Unit) -> dict[str, Any]:
        pair = self._pairs[unit.pk]
        shown = {
            name: getattr(pair, name)
            for name in ("reply_id", "reply", "sentences", "majority", "standing", "gold")
        }
        return shown | {
            "answers": [asdict(answer) for answer in pair.answers],
            "outcome": pair.decision and pair.decision.outcome,
            "revision": pair.decision.revision if pair.decision else 0,
        }


class Deciding(Settings):
    outcome: Literal["causes", "no_cause", "dropped"] = "causes"
    spans: list[tuple[int, int]] = Field([], description="[start, end] in code points.")
    revision: int = Field(0, ge=0, description="That of the decision which this replaces; 0 for none.")


class Remark(Settings):
    text: str


class Pairs(Resource):
    """A post and one reply, with everyone's marks. They appear once their round has closed."""

    serializer_class = PairSerializer

    class filterset_class(Filters):
        study = by_id("study")
        round = by_id("round")
        item_id = CharFilter("item__key")
        undecided = BooleanFilter("decisions", "isnull", distinct=True)

    @put(PairSerializer)
    def decision(self, unit: Unit, body: Deciding) -> Unit:
        """Set its gold causes."""
        assert unit.round
        (pair,) = load_pairs(Unit.objects.filter(pk=unit.pk))
        spans = parse_spans(pair.text, [list(span) for span in body.spans])
        consensus.decide(unit.round, pair, body.outcome, spans, self.actor, body.revision)
        return unit

    @post(PairSerializer, 201)
    def comments(self, unit: Unit, body: Remark) -> Unit:
        """Join its discussion, as the lead."""
        assert unit.round
        consensus.comment(unit.round, unit.pk, self.actor, True, body.text)
        return unit
