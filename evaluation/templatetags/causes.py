from typing import Any

from django import template

from annotation.models import Round, Study
from evaluation.causes.panel import panel, work_of
from evaluation.causes.terminal import DETECTOR_ROWS

register = template.Library()


@register.inclusion_tag("evaluation/causes/panel.html")
def cause_panel(study: Study) -> dict[str, Any]:
    return panel(study)


@register.inclusion_tag("evaluation/causes/work.html")
def round_work(round: Round) -> dict[str, Any]:
    return {"work": work_of(round), "is_open": round.state == Round.State.OPEN}


@register.inclusion_tag("evaluation/causes/quality.html")
def detector_quality(quality: dict[str, Any]) -> dict[str, Any]:
    rows = [
        (title, quality["held_out"].get(name), quality["gain_over"].get(name))
        for name, title in DETECTOR_ROWS.items()
    ]
    return {"quality": quality, "rows": rows}
