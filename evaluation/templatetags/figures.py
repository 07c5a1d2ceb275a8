import re
from collections.abc import Iterable, Mapping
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


@register.filter
def standing(conclusion: str) -> str:
    """Without a reason for having no verdict that the page gives once for all its comparisons."""
    return re.sub(r"^No verdict (?:below|until) [^;]*; (.)", lambda found: found[1].upper(), conclusion)


@register.filter
def common_reason(figures: Iterable[Mapping[str, Any]]) -> str | None:
    """Why none of them is defined, if it is the same for all."""
    reasons = {figure["reason"] for figure in figures}
    return reasons.pop() if len(reasons) == 1 else None


@register.simple_tag
def share(tally: Mapping[str, int], part: str) -> str:
    return figures.percent(tally[part] / sum(tally[name] for name in ("wins", "losses", "ties")), 1)


@register.simple_tag(takes_context=True)
def trace(context: template.Context, contrast: Mapping[str, Any] | None = None, **query: Any) -> str:
    """The address of the items behind a figure, or behind a figure of one comparison."""
    if contrast:
        query |= {"criterion": contrast["criterion"], "system": [contrast["a"], contrast["b"]]}
    return trace_url(context["study"].pk, **query)
