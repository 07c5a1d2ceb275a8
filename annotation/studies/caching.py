"""Keeps what is slow to make until it could differ."""

from collections.abc import Callable
from hashlib import sha256
from typing import cast

from django.core.cache import cache
from django.db.models import Sum

from annotation.models import Study


def results_version(study: Study) -> str:
    """Differs whenever the study's results could."""
    changes = study.raters.aggregate(changes=Sum("changes"))["changes"]
    return f"{study.crowd_token}-{study.state}-{changes}"


def cached[Result](key: str, make: Callable[[], Result]) -> Result:
    """The key can be any text."""
    return cast(Result, cache.get_or_set(sha256(key.encode()).hexdigest(), make))


def cached_result[Result](name: str, study: Study, make: Callable[[], Result]) -> Result:
    """Made again once the study's results could differ."""
    return cached(f"{name}-{results_version(study)}", make)
