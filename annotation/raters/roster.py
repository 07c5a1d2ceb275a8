"""A study's raters as a table: how each one's part went, their consent, and their survey."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from annotation.files.writing import Export
from annotation.models import Rater, Study
from annotation.studies.progress import raters_with_progress

FIELDS = [
    *("outcome", "tasks", "answered", "skipped", "arrived", "finished"),
    *("consent_version", "consented", "exclusion", "simulated"),
]


def export_raters(study: Study, platform_ids: bool = False) -> Export:
    fields, questions = FIELDS + ["platform_id"] * platform_ids, [one.text for one in study.spec.steps.survey]

    def rows() -> Iterator[list[Any]]:
        for rater in raters_with_progress(study).exclude(outcome=Rater.Outcome.ERASED):
            own = (_plain(getattr(rater, name)) for name in fields)
            yield [rater.name, *own, *(rater.survey.get(question, "") for question in questions)]

    return Export(["rater", *fields, *(f"survey: {question}" for question in questions)], rows())


def _plain(value: Any) -> Any:
    if isinstance(value, datetime):
        return value.isoformat("T", "seconds")
    return int(value) if type(value) is bool else value
