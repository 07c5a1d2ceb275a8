"""What the planner is asked."""

from math import comb
from typing import Literal, Self

from pydantic import Field, model_validator

from annotation.corpus.filters import Settings
from annotation.protocols import get_protocol
from annotation.studies.spec import NET_PREFERENCE, Assumed, StudySpec

MAX_ITEMS = 100_000


class Size(Settings):
    items: int = Field(ge=1)
    raters_per_item: int = Field(3, ge=1, le=100)
    double_rated: float = Field(0, ge=0, le=1)
    stopping: Literal["fixed", "looks"] = "fixed"


class Question(Assumed):
    protocol: Literal["ab", "rating"] = "ab"
    power: float = Field(0.8, ge=0.5, le=0.99)
    comparisons: int = Field(1, ge=1, le=10_000)  # in its Holm family; 1 for a primary comparison
    pairs: int = Field(1, ge=1, le=1000)  # screens for each item, as in an A/B test of several pairs
    raters: int | None = Field(None, ge=1, le=100_000)  # at hand; a crowd when None
    tasks_per_rater: int = Field(20, ge=1, le=1000)
    most_items: int = Field(MAX_ITEMS, ge=1)
    cost: float = Field(0.1, ge=0, le=1e6)  # of one answer
    rater_cost: float = Field(0, ge=0, le=1e6)  # of each rater's consent, guidelines and quiz
    budget: float | None = Field(None, gt=0, le=1e12)
    current: Size | None = None  # a design to judge beside those proposed

    @model_validator(mode="after")
    def _check(self) -> Self:
        for name, usual in get_protocol(self.protocol).variances.items():
            if getattr(self, name) is None:
                setattr(self, name, usual)
        if self.protocol == "ab" and self.difference > 1:
            raise ValueError(NET_PREFERENCE)
        if (self.item or 0) + (self.noise or 0) < 1e-9:
            raise ValueError("the variances by item and of noise cannot both be 0")
        if self.current and self.raters and self.current.raters_per_item >= self.raters:
            everyone = {"raters_per_item": self.raters, "double_rated": 0}  # nobody judges an item twice
            self.current = self.current.model_copy(update=everyone)
        return self


def about_study(spec: StudySpec, items: int) -> dict[str, object]:
    """The part of a question that a study's design answers."""
    systems = len(spec.systems)
    pairs = systems - 1 if spec.baseline else comb(systems, 2)
    size = spec.model_dump(include={"raters_per_item", "double_rated", "stopping"}) | {"items": items}
    return (spec.plan.model_dump() if spec.plan else {}) | {
        "protocol": spec.planned_as,
        "comparisons": 1 if spec.primary else max(1, pairs * len(spec.criteria)),
        "pairs": max(1, pairs) if spec.protocol == "ab" else 1,
        "raters": None if spec.crowd else len(spec.raters),
        **({"tasks_per_rater": spec.crowd.tasks_per_rater} if spec.crowd else {}),
        "current": size,
    }
