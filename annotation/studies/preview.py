"""What a draft would become, with nothing stored."""

from dataclasses import dataclass
from itertools import islice
from math import ceil

from annotation.causes.screening import Catch, require_enough, screen
from annotation.corpus.selecting import eligible
from annotation.documents import Json
from annotation.errors import InputError
from annotation.models import Item, Study
from annotation.protocols import get_protocol
from annotation.protocols.base import Screen
from annotation.raters.tasks import Task, response_texts
from annotation.studies.planning import plan_study
from annotation.studies.units import build_units

PREVIEW_TASKS = 10
PREVIEW_ITEMS = 500


@dataclass(frozen=True)
class Size:
    items: int
    units: int
    answers: int
    tasks_per_named_rater: int
    crowd_raters: int
    rounds: list[tuple[str, int]]  # kind, posts
    caught: list[Catch]
    problem: str  # that would stop the launch


def study_size(study: Study) -> Size:
    spec, problem = study.spec, ""
    screening = screen(study.dataset, spec) if spec.protocol == "cause" else None
    try:
        if screening:
            require_enough(screening, spec)
        units = build_units(study.dataset, spec, screening)
    except InputError as error:
        units, problem = [], str(error)
    items = {unit.item for unit in units}
    remaining = iter(items)
    answers, named = sum(u.seats for u in units), sum(spec.named_seats(u.seats) for u in units)
    bundles = ceil((answers - named) / spec.crowd.tasks_per_rater) if spec.crowd else 0
    return Size(
        items=len(items),
        units=len(units),
        answers=answers,
        tasks_per_named_rater=ceil(named / len(spec.raters)) if spec.raters else 0,
        crowd_raters=max(bundles, spec.most_seats - spec.named_seats(spec.most_seats)),
        rounds=[
            (one.kind, posts) for one in spec.rounds if (posts := len(list(islice(remaining, one.posts))))
        ],
        caught=screening.caught if screening else [],
        problem=problem,
    )


def preview_tasks(study: Study) -> list[Json]:
    """The start of the first rater's list, in the shape that their browser gets.

    A large study is planned on the start of its draw only, so that the page does not wait.
    """
    study.require_own("page for raters")
    spec = study.spec
    large = (spec.items or eligible(study.dataset, spec, spec.systems).count()) > PREVIEW_ITEMS
    plan = plan_study(study.dataset, spec, PREVIEW_ITEMS if large else None)
    seats = (plan.lists[0] if plan.lists else []) or [(number, 0) for number in range(len(plan.units))]
    chosen = [(plan.units[number], seat) for number, seat in seats[:PREVIEW_TASKS]]
    items = Item.objects.filter(pk__in=[unit.item for unit, _ in chosen])
    contexts = dict(items.values_list("pk", "context"))
    tasks = [
        Task(number, number, Screen(contexts[unit.item], unit.orders[seat], unit.content.detail))
        for number, (unit, seat) in enumerate(chosen, 1)
    ]
    protocol, texts = get_protocol(spec.protocol), response_texts(tasks)
    return [task.for_browser(protocol, study.dataset.kind, len(tasks), texts) for task in tasks]
