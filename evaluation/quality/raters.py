"""One row for each rater: time, checks, habits, and how they stand among the others."""

from statistics import fmean, median

import numpy as np

from annotation.documents import Json
from annotation.models import Rater, Study
from annotation.raters.checks import ATTENTION, KNOWN_ANSWER, REPEAT, judge_checks
from annotation.studies.progress import raters_with_progress
from annotation.studies.spec import MOST_SUPPORTIVE, StudySpec
from evaluation.analysis.agreement import answers_to
from evaluation.analysis.refreshing import study_judgments
from evaluation.quality.habits import Habits, raters_habits
from evaluation.stats.alpha import leave_one_out

ENOUGH = 8  # answers, before a habit is flagged
FAST = 1 / 3  # of the raters' median time
IDENTICAL = 0.9
POSITION_P = 0.001  # two-sided; 300 honest raters then give a false flag in about one study of four


def rater_quality(study: Study) -> Json:
    spec = study.spec
    checks, habits = judge_checks(spec, study.raters.all()), raters_habits(study)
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
        row |= {
            "rater": rater.name,
            **habits.get(rater.pk, Habits().summary()),
            **standing.get(rater.name, {}),
        }
        row |= {
            kind: {"passed": int(sum(own.get(kind, []))), "of": len(own.get(kind, []))}
            for kind in (ATTENTION, KNOWN_ANSWER)
        }
        row |= {
            "repeats": len(own.get(REPEAT, [])),
            "repeat_consistency": fmean(own[REPEAT]) if REPEAT in own else None,
        }
        rows.append({"offset": None, "alpha_without": None} | row | {"flags": _flags(row, spec, usual)})
    return {"raters": sorted(rows, key=lambda row: -len(row["flags"])), "median_seconds": usual, **alpha}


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
    attention, known, enough = row[ATTENTION], row[KNOWN_ANSWER], row["real"] >= ENOUGH
    raised = {
        ATTENTION: attention["of"] - attention["passed"] > spec.checks.allowed_failures,
        KNOWN_ANSWER: known["of"] >= 2 and known["passed"] < known["of"] / 2,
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
