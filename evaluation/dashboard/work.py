"""The dashboard's heavy steps, as plain data in and out.

They import late: the web process only names them, and a helper process loads SciPy and Matplotlib.
"""

from typing import TYPE_CHECKING, Any

from django.template.loader import render_to_string

from annotation.corpus.columns import item_columns
from annotation.models import Study
from annotation.offload import offload
from annotation.studies.caching import cached_result
from annotation.studies.progress import closed_early, progress_of
from evaluation.dashboard.layout import contrasts_of, page_layout, side_by_side
from evaluation.dashboard.trace import Trace

if TYPE_CHECKING:
    from evaluation.stats.alpha import Level


def results(study: Study, with_excluded: bool = False, level: Level = "ordinal") -> dict[str, Any]:
    key = f"results-{with_excluded}-{level}"
    return cached_result(key, study, lambda: offload(_analyse, study, with_excluded, level))


def figures(study: Study) -> str:
    """The results page's content. Its thousands of links take long enough to render elsewhere too."""
    return cached_result("figures", study, lambda: offload(_render, study))


def charts(study: Study) -> dict[str, str]:
    return cached_result("charts", study, lambda: offload(_draw, study))


def breakdown(study: Study, column: str) -> dict[str, Any]:
    return cached_result(f"by-{column}", study, lambda: offload(_break_down, study, column))


def traced_items(study: Study, trace: Trace) -> list[str]:
    return offload(_trace, study, trace)


def _analyse(study: Study, with_excluded: bool, level: Level = "ordinal") -> dict[str, Any]:
    from evaluation.analysis.stored import analyse_study

    return analyse_study(study, level, with_excluded).as_plain_data()


def _render(study: Study) -> str:
    from evaluation.stats.basics import MIN_ITEMS

    analysis = results(study)
    page: dict[str, Any] = {"study": study, "analysis": analysis, "progress": progress_of([study])[study]}
    page |= {"columns": item_columns(study.dataset), "closed_early": closed_early(study)}
    if any(contrast["items"] < MIN_ITEMS for contrast in contrasts_of(analysis)):
        page["items_needed"] = MIN_ITEMS
    if excluded := study.raters.exclude(exclusion="").count():
        page["both"] = {"excluded": excluded, "rows": side_by_side(analysis, results(study, True))}
    return render_to_string("evaluation/figures.html", page | page_layout(study, analysis))


def _draw(study: Study) -> dict[str, str]:
    from evaluation.dashboard.charts import study_charts

    return {one.place: one.chart.inline() for one in study_charts(study.pk, study.spec, results(study))}


def _break_down(study: Study, column: str) -> dict[str, Any]:
    from evaluation.analysis.stored import study_breakdown

    return study_breakdown(study, column)


def _trace(study: Study, trace: Trace) -> list[str]:
    from evaluation.analysis.refreshing import study_judgments
    from evaluation.dashboard.tracing import items_behind

    judgments = study_judgments(study)
    return items_behind(judgments, trace) if judgments else []
