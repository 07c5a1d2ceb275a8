"""How each rater answers real tasks: how fast, how alike, and how often for one position."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import orjson
from django.db.models import QuerySet
from scipy import special

from annotation.bulk import json_text
from annotation.documents import Json
from annotation.models import Judgment, Study
from annotation.names import TIE
from annotation.protocols import get_protocol
from annotation.protocols.base import ORDINALS, Screen
from annotation.studies.spec import MOST_SUPPORTIVE, StudySpec
from evaluation.analysis.keeping import MOST_AGAIN, Changes, Keeper


@dataclass
class Habits:
    seconds: list[float] = field(default_factory=list)  # of first answers, not of later changes
    clicks: Counter[int] = field(default_factory=Counter)  # by an answer's hash
    picks: Counter[int] = field(default_factory=Counter)  # by position
    positions: int = 0

    def add(self, clicked: bytes, favoured: int | None, positions: int) -> None:
        self.clicks[hash(clicked)] += 1
        self.positions = max(self.positions, positions)
        if favoured is not None:
            self.picks[favoured] += 1

    def summary(self) -> Json:
        answers, picks = self.clicks.total(), self.picks
        found: Json = {
            "real": answers,
            "median_seconds": float(np.median(self.seconds)) if self.seconds else None,
            "identical": max(self.clicks.values()) / answers if answers else None,
        }
        if not picks:
            return found | {"position": None}
        position, count = max(sorted(picks.items()), key=lambda one: one[1])
        p = min(1.0, self.positions * float(special.bdtrc(count - 1, picks.total(), 1 / self.positions)))
        return found | {"position": {"name": ORDINALS[position], "share": count / picks.total(), "p": p}}


_keeper = Keeper[dict[int, Habits]]()


def raters_habits(study: Study) -> dict[int, Json]:
    """By rater. A first answer is added to what was kept; any other change has its rater read again."""
    spec = study.spec

    def refresh(kept: dict[int, Habits], changes: Changes) -> dict[int, Habits] | None:
        if len(changes.saves) > MOST_AGAIN:
            return None
        again = {*changes.upset, *(save.rater for save in changes.saves if save.revision > 1)}
        added = [save.judgment for save in changes.saves if save.rater not in again]
        kept = _with(kept, spec, Judgment.objects.filter(pk__in=added))
        rest = {rater: habits for rater, habits in kept.items() if rater not in again}
        return _with(rest, spec, Judgment.objects.filter(assignment__rater__in=again))

    everyones = Judgment.objects.filter(assignment__rater__study=study)
    found = _keeper.current(study, lambda: _with({}, spec, everyones), refresh)
    return {rater: habits.summary() for rater, habits in found.items()}


def _with(known: dict[int, Habits], spec: StudySpec, judgments: QuerySet[Judgment]) -> dict[int, Habits]:
    protocol, found = get_protocol(spec.protocol), defaultdict(Habits, known)
    rows = judgments.filter(assignment__unit__isnull=False).values_list(
        *("assignment__rater", "seconds", "revision", "assignment__revision"),
        *(json_text("assignment__shown"), json_text("answer")),
    )
    for rater, seconds, revision, current, *stored in rows.iterator():
        if revision == 1 and seconds is not None:
            found[rater].seconds.append(seconds)
        if revision != current:
            continue
        shown, answer = map(orjson.loads, stored)
        if "rows" in answer:
            named = [dict(zip(protocol.columns, row, strict=True)) for row in answer["rows"]]
            found[rater].add(*_imported(spec, named))
            continue
        screen = Screen("", shown, {})
        body = {name: part for name, part in protocol.as_body(screen, answer).items() if name != "best"}
        clicked = orjson.dumps(body, option=orjson.OPT_SORT_KEYS)
        found[rater].add(clicked, protocol.picked(screen, answer), len(shown))
    return found


def _imported(spec: StudySpec, rows: list[Json]) -> tuple[bytes, int | None, int]:
    """An imported answer, as `Habits.add` takes it. It favours a position only if the file gave the order."""
    places = {row["position"] for row in rows}
    if spec.protocol == "ab":
        flip = rows[0]["position"] == 1
        sides = [
            None if row["winner"] == TIE else int((row["winner"] == row["system_a"]) == flip) for row in rows
        ]
        lead = sides.count(1) - sides.count(0)
        return orjson.dumps(sides), int(lead > 0) if lead and places <= {0, 1} else None, 2
    count = len(spec.systems)
    known = 1 < count <= len(ORDINALS) and places == set(range(count))
    totals = Counter[Any]()
    for row in (row for row in rows if not spec.most_supportive or row["criterion"] == MOST_SUPPORTIVE):
        totals[row["position"]] += row["score"]
    best = [place for place, total in totals.items() if total == max(totals.values())]
    scores = [
        (row["position"] if known else row["system"], row["criterion"], row["score"])
        for row in rows
        if row["criterion"] != MOST_SUPPORTIVE
    ]
    return orjson.dumps(sorted(scores)), best[0] if known and len(best) == 1 else None, count
