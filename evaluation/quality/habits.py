"""One row for each rater: time, checks, habits, and how they stand among the others."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby
from operator import itemgetter
from statistics import fmean, median
from typing import Any

import numpy as np
import orjson
from django.core.cache import cache
from scipy import special

from annotation.bulk import json_text
from annotation.models import Judgment, Rater, Study
from annotation.names import TIE
from annotation.protocols import get_protocol
from annotation.protocols.base import ORDINALS, Screen
from annotation.raters.checks import ATTENTION, GOLD, REPEAT, judge_checks
from annotation.studies.progress import raters_with_progress
from annotation.studies.spec import MOST_SUPPORTIVE, StudySpec
from evaluation.analysis.agreement import answers_to
from evaluation.analysis.refreshing import study_judgments
from evaluation.stats.alpha import leave_one_out

Json = dict[str, Any]

ENOUGH = 8  # answers, before a habit is flagged
FAST = 1 / 3  # of the raters' median time
IDENTICAL = 0.9
POSITION_P = 0.001  # two-sided; 300 honest raters then give a false flag in about one study of four


def rater_quality(study: Study) -> Json:
    spec = study.spec
    checks, habits = judge_checks(spec, study.raters.all()), _habits(study, spec)
    standing, alpha = _among_others(study, spec)
    times = [own["median_seconds"] for own in habits.values() if own["median_seconds"] is not None]
    usual, rows = median(times) if times else None, []
    for rater in raters_with_progress(study).exclude(outcome=Rater.Outcome.ERASED):
        if not rater.done:  # type: ignore[attr-defined]
            continue
        own = checks.get(rater.pk, {})
        row = {
            name: getattr(rater, name)
            for name in (
                "pk",
                "outcome",
                "exclusion",
                "simulated",
                "answers_deleted",
                "tasks",
                "answered",
                "skipped",
            )
        }
        row |= {"rater": rater.name, **habits.get(rater.pk, _habit([], [])), **standing.get(rater.name, {})}
        row |= {
            kind: {"passed": int(sum(own.get(kind, []))), "of": len(own.get(kind, []))}
            for kind in (ATTENTION, GOLD)
        }
        row |= {
            "repeats": len(own.get(REPEAT, [])),
            "repeat_consistency": fmean(own[REPEAT]) if REPEAT in own else None,
        }
        rows.append({"offset": None, "alpha_without": None} | row | {"flags": _flags(row, spec, usual)})
    return {"raters": sorted(rows, key=lambda row: -len(row["flags"])), "median_seconds": usual, **alpha}


def _habits(study: Study, spec: StudySpec) -> dict[int, Json]:
    """From real tasks alone. Those of raters who have changed nothing since the last time are kept."""
    kept = cache.get(key := f"habits-{study.crowd_token}", {})
    changes = dict(study.raters.values_list("pk", "changes"))
    found = {rater: kept[rater, count] for rater, count in changes.items() if (rater, count) in kept}
    own = Judgment.objects.filter(
        assignment__rater__in=changes.keys() - found.keys(), assignment__unit__isnull=False
    )
    fields = (
        "seconds",
        "revision",
        "assignment__revision",
        json_text("assignment__shown"),
        json_text("answer"),
    )
    rows = own.order_by("assignment__rater").values_list("assignment__rater", *fields).iterator()
    found |= {rater: _own_habits(given, spec) for rater, given in groupby(rows, key=itemgetter(0))}
    cache.set(key, {(rater, changes[rater]): habits for rater, habits in found.items()})
    return found


def _own_habits(judgments: Iterable[Sequence[Any]], spec: StudySpec) -> Json:
    """Time is that of the first answer, not of a later change."""
    protocol, answers, seconds = get_protocol(spec.protocol), [], []
    for _, time, revision, current, *stored in judgments:
        if revision == 1 and time is not None:
            seconds.append(time)
        if revision != current:
            continue
        shown, answer = map(orjson.loads, stored)
        if "rows" in answer:
            answers.append(
                _imported(spec, [dict(zip(protocol.columns, row, strict=True)) for row in answer["rows"]])
            )
            continue
        screen = Screen("", shown, {})
        body = {name: part for name, part in protocol.as_body(screen, answer).items() if name != "best"}
        answers.append(
            (orjson.dumps(body, option=orjson.OPT_SORT_KEYS), protocol.picked(screen, answer), len(shown))
        )
    return _habit(answers, seconds)


def _imported(spec: StudySpec, rows: list[Json]) -> tuple[bytes, int | None, int]:
    """An imported answer, as `_habit` takes it. It favours a position only if the file gave the order."""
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


def _habit(answers: Sequence[tuple[bytes, int | None, int]], seconds: Sequence[float]) -> Json:
    """Each answer is what was clicked, the position that it favours, and the number of positions."""
    picks = Counter(position for _, position, _ in answers if position is not None)
    found: Json = {
        "real": len(answers),
        "median_seconds": float(np.median(np.array(seconds))) if seconds else None,
    }
    found["identical"] = (
        max(Counter(body for body, *_ in answers).values()) / len(answers) if answers else None
    )
    if not picks:
        return found | {"position": None}
    (position, count), choices = max(sorted(picks.items()), key=lambda one: one[1]), answers[0][2]
    p = min(1.0, choices * float(special.bdtrc(count - 1, picks.total(), 1 / choices)))
    return found | {"position": {"name": ORDINALS[position], "share": count / picks.total(), "p": p}}


def _among_others(study: Study, spec: StudySpec) -> tuple[dict[str, Json], Json]:
    """On the primary criterion, or else the first. Excluded raters are in, so that they can be judged too."""
    if (judgments := study_judgments(study, with_excluded=True)) is None:
        return {}, {"criterion": None, "alpha": None}
    criterion = spec.primary.criterion if spec.primary else judgments.criteria[0]
    rows = answers_to(judgments, criterion)
    scored = judgments.kind == "rating" and criterion != MOST_SUPPORTIVE
    unit, count = rows.unit, len(judgments.raters)
    alpha, without = leave_one_out(rows.value, unit, rows.rater, count, "ordinal" if scored else "nominal")
    others = np.bincount(unit)[unit] - 1
    gaps = (rows.value - (np.bincount(unit, rows.value)[unit] - rows.value) / np.maximum(others, 1))[
        others > 0
    ]
    sums, sizes = (np.bincount(rows.rater[others > 0], weights, count) for weights in (gaps, None))
    found = {
        name: {
            "alpha_without": _number(without[code]) if sizes[code] else None,
            "offset": float(sums[code] / sizes[code]) if scored and sizes[code] else None,
        }
        for code, name in enumerate(judgments.raters)
    }
    return found, {"criterion": criterion, "alpha": _number(alpha)}


def _number(value: float) -> float | None:
    return None if np.isnan(value) else float(value)


def _flags(row: Json, spec: StudySpec, usual: float | None) -> list[str]:
    """Disagreeing with the others is never one."""
    attention, gold, enough = row[ATTENTION], row[GOLD], row["real"] >= ENOUGH
    raised = {
        "attention": attention["of"] - attention["passed"] > spec.checks.allowed_failures,
        "gold": gold["of"] >= 2 and gold["passed"] < gold["of"] / 2,
        "repeats": row["repeats"] >= 2 and row["repeat_consistency"] < 1 / 3,
        "fast": usual
        and row["median_seconds"] is not None
        and row["real"] >= 3
        and row["median_seconds"] < FAST * usual,
        "straight-lining": enough and row["identical"] >= IDENTICAL,
        "position": row["position"] and row["position"]["p"] < POSITION_P,
        "skipping": row["skipped"] > max(2, row["tasks"] / 2),
    }
    return [name for name, on in raised.items() if on]
