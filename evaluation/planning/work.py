"""Planning for the web process. It imports late, since only a helper process runs it."""

from typing import Any

from annotation.errors import validated
from annotation.models import Study
from evaluation.planning.question import Question


def plan_with_pilot(asked: dict[str, Any], pilot: Study | None) -> dict[str, Any]:
    from evaluation.analysis.refreshing import study_judgments
    from evaluation.planning.advice import answer, answer_with_pilot

    if pilot:
        return answer_with_pilot(asked, study_judgments(pilot))
    return answer(validated(Question, asked))
