from collections.abc import Mapping
from typing import Any

from django import template

from evaluation import figures
from evaluation.dashboard.trace import trace_url

register = template.Library()
for writer in (
    figures.confidence,
    figures.decimal,
    figures.percent,
    figures.p_value,
    figures.interval,
    figures.percent_interval,
):
    register.filter(writer.__name__, writer)


@register.filter
def of(mapping: Mapping[str, Any], key: str) -> Any:
    return mapping.get(key)


@register.filter
def entries(mapping: Mapping[str, Any]) -> Any:
    """`mapping.items` would find the value of a rater or system that is called "items"."""
    return mapping.items()


@register.simple_tag
def share(tally: Mapping[str, int], part: str) -> str:
    return figures.percent(tally[part] / sum(tally[name] for name in ("wins", "losses", "ties")), 1)


@register.simple_tag(takes_context=True)
def trace(context: template.Context, contrast: Mapping[str, Any] | None = None, **query: Any) -> str:
    """The address of the items behind a figure, or behind a figure of one comparison."""
    if contrast:
        query |= {"criterion": contrast["criterion"], "system": [contrast["a"], contrast["b"]]}
    return trace_url(context["study"].pk, **query)
