"""A stored study's judgments and analysis, through the same tidy table that `export` writes."""

from dataclasses import replace
from typing import cast

from annotation.files.table import Table
from annotation.models import Study
from annotation.studies.exporting import export_study
from annotation.studies.progress import cached_result, progress_of
from evaluation.analysis.judgments import Judgments, Kind
from evaluation.analysis.loading import NoJudgmentsError, load_judgments
from evaluation.analysis.result import Analysis, analyse
from evaluation.stats.alpha import Level


def study_judgments(study: Study, with_excluded: bool = False) -> Judgments | None:
    """None before the first answer."""

    def load() -> Judgments | None:
        export = export_study(study, with_excluded=with_excluded)
        table = Table(study.name, list(export.columns), list(enumerate(export.rows, 2)))
        try:
            return load_judgments(table, {}) if table.rows else None
        except NoJudgmentsError:
            return None

    return cached_result(f"judgments-{with_excluded}", study, load)


def analyse_study(study: Study, level: Level = "ordinal", with_excluded: bool = False) -> Analysis:
    # Acting on a verdict while answers still arrive raises false positives from 5% to about 20%.
    running = study.state != Study.State.CLOSED and not progress_of([study])[study].complete
    judgments = study_judgments(study, with_excluded)
    if judgments is None:
        return Analysis(cast(Kind, study.spec.protocol), provisional=running)
    # The demo's studies keep seats open for good, and simulated answers have no error rate to protect.
    return replace(analyse(judgments, level, running and not judgments.simulated), caveats=study.caveats)
