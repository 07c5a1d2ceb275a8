from typing import Any

from django import template

from annotation.forms.study import StudyForm
from annotation.models import Dataset, Study
from annotation.studies.amending import AMENDED, frozen_plan
from annotation.studies.progress import is_running
from evaluation.planning.forms import PlannerForm
from evaluation.prelaunch.views import draft_findings

register = template.Library()
register.simple_tag(draft_findings)


@register.inclusion_tag("evaluation/planning/planner.html")
def planner(dataset: Dataset, form: StudyForm) -> dict[str, Any]:
    crowd = {"tasks_per_rater": form.start.crowd.tasks_per_rater} if form.start.crowd else {}
    return {
        "dataset": dataset,
        "form": form,
        "planner": PlannerForm(dataset, form.start.protocol, initial=crowd),
    }


@register.inclusion_tag("evaluation/planning/frozen.html", takes_context=True)
def frozen(context: template.Context, study: Study) -> dict[str, Any]:
    return {
        "study": study,
        "request": context["request"],
        "plan": frozen_plan(study.spec),
        "changes": study.events.filter(action=AMENDED).order_by("pk"),
        "provisional": is_running(study),
    }
