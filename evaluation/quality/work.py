"""Rater quality for the web process, which leaves the statistics to a helper."""

from typing import Any

from annotation.models import Study
from annotation.offload import offload
from annotation.studies.caching import cached_result


def quality(study: Study) -> dict[str, Any]:
    return cached_result("quality", study, lambda: offload(_measure, study))


def _measure(study: Study) -> dict[str, Any]:
    from evaluation.quality.raters import rater_quality

    return rater_quality(study)
