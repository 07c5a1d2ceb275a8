from collections.abc import Mapping
from typing import Any

from django import template

from generation.figurative.counts import HEADINGS, count_rows
from generation.outcomes import count_summary, run_summary

register = template.Library()
register.filter(run_summary)
register.filter(count_summary)


@register.inclusion_tag("generation/figures/counts.html")
def figure_counts(counts: list[dict[str, Any]], swapped: bool = False) -> dict[str, Any]:
    return {"rows": count_rows(counts), "headings": HEADINGS, "swapped": swapped}


@register.filter
def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    minutes = round(seconds / 60)
    return f"{minutes} min" if minutes < 90 else f"{minutes // 60} h {minutes % 60} min"


@register.filter
def flattened(settings: Mapping[str, Any]) -> list[tuple[str, str]]:
    """Nested settings as names and readable values, without the empty ones."""
    rows = []
    for name, value in settings.items():
        if name in ("steps", "knowledge"):  # a comparison's own notes; its steps show both
            continue
        if name == "settings":
            rows += flattened(value)
        elif isinstance(value, Mapping):
            inner = flattened(value)
            rows += [(name, " · ".join(f"{key} {text}" for key, text in inner))] * bool(inner)
        elif value not in (None, "", []):
            rows.append((name, ", ".join(map(str, value)) if isinstance(value, list) else str(value)))
    return rows
