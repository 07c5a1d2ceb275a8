from typing import Any

from django import template

from evaluation.ablation import tables as ablation
from evaluation.comparison.tables import RUN_HEADINGS
from evaluation.scoring.layout import columns_of, table_rows
from evaluation.templatetags.figures import common_reason
from generation.models import Job

register = template.Library()


@register.inclusion_tag("evaluation/scoring/table.html")
def scores_table(job: Job) -> dict[str, Any]:
    board = job.result
    return {"job": job, "board": board, "columns": columns_of(board), "rows": table_rows(board, board)}


@register.inclusion_tag("evaluation/comparison/tables.html")
def comparison_tables(result: dict[str, Any]) -> dict[str, Any]:
    return result | {"run_headings": RUN_HEADINGS}


@register.inclusion_tag("evaluation/ablation/tables.html")
def ablation_tables(result: dict[str, Any]) -> dict[str, Any]:
    differences = [cell for row in result["tables"][-1]["rows"] for cell in row["cells"]]
    untested = common_reason({"reason": one["p_adjusted"] is None and one["beside"]} for one in differences)
    return result | {"run_headings": ablation.RUN_HEADINGS, "untested": untested}
