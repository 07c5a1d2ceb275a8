from typing import Any

from django import template
from django.core.cache import cache
from django.utils.safestring import mark_safe

from annotation.offload import offload
from evaluation.classifiers import quality
from evaluation.training import TASKS
from generation.models import Job

register = template.Library()
register.filter("task_title", lambda task: TASKS[task])


@register.inclusion_tag("evaluation/training/quality.html")
def model_quality(result: dict[str, Any]) -> dict[str, Any]:
    if "figures" in result:
        return {"figures": result["figures"]}
    if not result["held_out"]:
        return {"unknown": quality.quality_line(result)}
    return {
        "result": result,
        "rows": quality.quality_rows(result),
        "measured_on": quality.measured_on(result),
    }


@register.simple_tag
def loss_chart(job: Job) -> str:
    """One cache entry a job, however often its page polls."""
    losses, svg = cache.get(key := f"losses-{job.pk}", (None, ""))
    if losses != job.losses:
        cache.set(key, (job.losses, svg := offload(_draw, job.losses)))
    return mark_safe(str(svg))


def _draw(losses: list[list[Any]]) -> str:
    from evaluation.dashboard.drawing import loss_curve

    return loss_curve(losses).inline()
