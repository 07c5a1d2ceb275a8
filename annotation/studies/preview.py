"""What a draft would become, with nothing stored."""

from dataclasses import dataclass
from math import ceil

from annotation.corpus.selecting import answered_by, matching, system_ids
from annotation.models import Item, Study
from annotation.protocols import get_protocol
from annotation.protocols.base import Json, Screen
from annotation.raters.tasks import Task, response_texts
from annotation.studies.planning import build_units, plan_study

PREVIEW_TASKS = 10


@dataclass(frozen=True)
class Size:
    items: int
    left_out: int  # pass the filter, but lack a response from one of the systems
    answers: int
    tasks_per_named_rater: int
    crowd_raters: int


def study_size(study: Study) -> Size:
    spec = study.spec
    units = build_units(study.dataset, spec)
    needed = system_ids(study.dataset, get_protocol(spec.protocol).needed_systems(spec))
    pool = matching(study.dataset, spec)
    crowd_seats = spec.raters_per_item - spec.named_seats
    bundles = ceil(len(units) * crowd_seats / spec.crowd.tasks_per_rater) if spec.crowd else 0
    return Size(
        items=len({unit.item for unit in units}),
        left_out=pool.count() - answered_by(pool, needed.values()).count(),
        answers=len(units) * spec.raters_per_item,
        tasks_per_named_rater=ceil(len(units) * spec.named_seats / len(spec.raters)) if spec.raters else 0,
        crowd_raters=max(bundles, crowd_seats),
    )


def preview_tasks(study: Study) -> list[Json]:
    """The start of the first rater's list, in the shape that their browser gets."""
    spec = study.spec
    plan = plan_study(study.dataset, spec)
    seats = (plan.lists[0] if plan.lists else []) or [(number, 0) for number in range(len(plan.units))]
    chosen = [(plan.units[number], seat) for number, seat in seats[:PREVIEW_TASKS]]
    contexts = dict(
        Item.objects.filter(pk__in=[unit.item for unit, _ in chosen]).values_list("pk", "context")
    )
    tasks = [
        Task(number, number, Screen(contexts[unit.item], unit.orders[seat], unit.content.detail))
        for number, (unit, seat) in enumerate(chosen, 1)
    ]
    protocol, texts = get_protocol(spec.protocol), response_texts(tasks)
    return [task.for_browser(protocol, study.dataset.kind, len(tasks), texts) for task in tasks]
