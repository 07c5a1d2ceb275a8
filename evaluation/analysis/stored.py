"""A stored study's judgments and analysis, through the same tidy table that `export` writes."""

from dataclasses import replace
from typing import Any, cast

from annotation.corpus.columns import item_column
from annotation.models import Study
from annotation.studies.progress import is_running
from evaluation.analysis.breakdown import Breakdown, break_down
from evaluation.analysis.judgments import Judgments, Kind
from evaluation.analysis.refreshing import study_judgments
from evaluation.analysis.result import Analysis, analyse, plain
from evaluation.stats.alpha import Level


def analyse_study(study: Study, level: Level = "ordinal", with_excluded: bool = False) -> Analysis:
    running = is_running(study)  # asked first, so that a verdict never rests on an earlier table
    return analysis_of(study, study_judgments(study, with_excluded), running, level)


def analysis_of(
    study: Study, judgments: Judgments | None, running: bool, level: Level = "ordinal"
) -> Analysis:
    if judgments is None:
        return Analysis(cast(Kind, study.spec.protocol), provisional=running)
    # The demo's studies keep seats open for good, and simulated answers have no error rate to protect.
    return replace(analyse(judgments, level, running and not judgments.simulated), caveats=study.caveats)


def study_breakdown(study: Study, column: str, with_excluded: bool = False) -> dict[str, Any]:
    values, judgments = item_column(study.dataset, column), study_judgments(study, with_excluded)
    found: dict[str, Any] = plain(
        break_down(judgments, column, values) if judgments else Breakdown(column, [])
    )
    return found
