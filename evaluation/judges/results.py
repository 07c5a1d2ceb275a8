"""How a study's judges compare with its raters, as plain data. Importing this loads SciPy."""

from typing import Any

from evaluation.analysis.judge import assess_judge
from evaluation.analysis.judgments import Judgments
from evaluation.analysis.loading import judgments_in
from evaluation.analysis.result import plain
from evaluation.judges.jobs import export_judge
from generation.models import Job


def assessed(job: Job, people: Judgments | None) -> dict[str, Any]:
    settings, judge = job.spec["settings"], judgments_in(job.title, export_judge(job), by_model=True)
    criteria = assess_judge(people, judge, settings["epsilon"]) if people and judge else []
    counts = {name: job.result[name] for name in ("items", "screens", "unread")}
    return {"job": job.pk, "model": job.result["model"], **counts, "criteria": plain(criteria)}
