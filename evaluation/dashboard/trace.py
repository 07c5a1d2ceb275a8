"""Names one figure of a dashboard, as the query string of the page that lists its items."""

from functools import lru_cache
from typing import Any, Literal
from urllib.parse import urlencode

from django.http import QueryDict
from django.urls import reverse
from pydantic import BaseModel

from annotation.errors import validated
from annotation.names import Text

NO_MAJORITY = "none"


class Trace(BaseModel):
    item: Text = ""
    criterion: Text = ""
    system: list[Text] = []  # one, or a pair
    rater: list[Text] = []
    score: float | None = None
    outcome: Literal["", "win", "loss", "tie"] = ""  # of at least one judgment
    majority: Literal["", "win", "loss", "tie", "none"] = ""
    picked: Text = ""  # by the majority, as Most Supportive
    decided: bool | None = None
    passed_over: bool = False

    @classmethod
    def from_query(cls, query: QueryDict) -> Trace:
        return validated(cls, query.dict() | {name: query.getlist(name) for name in ("system", "rater")})

    def describe(self) -> str:
        first, last = (self.system or [""])[0], (self.system or [""])[-1]
        result = {"win": f"chose {first}", "loss": f"chose {last}", "tie": "chose a tie"}
        parts = [
            self.item and f"item {self.item}",
            self.criterion.replace("_", " "),
            " against ".join(self.system),
            self.rater and f"judged by {' and '.join(self.rater)}, largest disagreement first",
            self.score is not None and f"a rater gave {self.score:g}",
            self.outcome and f"a rater {result[self.outcome]}",
            self.majority
            and (f"the majority {result[self.majority]}" if self.majority in result else "no majority"),
            self.picked and f"the majority picked {self.picked} as Most Supportive",
            self.decided is not None and f"{'a' if self.decided else 'no'} majority for Most Supportive",
            self.passed_over and "a response with perfect Empathy was not picked",
        ]
        return " · ".join(str(part) for part in parts if part) or "all judged items"


@lru_cache
def _page(study: int) -> str:
    """A results page has a thousand links to it."""
    return reverse("result_items", args=[study])


def trace_url(study: int, **trace: Any) -> str:
    return f"{_page(study)}?{urlencode(trace, doseq=True)}"
