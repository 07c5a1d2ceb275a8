"""The pattern of every address that the site serves."""

from django.urls import get_resolver


def routes(patterns=None):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        yield from (
            (f"{pattern.pattern}{route}" for route in routes(pattern.url_patterns))
            if hasattr(pattern, "url_patterns")
            else [str(pattern.pattern)]
        )
