from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any

from django.db.models import QuerySet

from annotation.bulk import in_parts
from annotation.corpus.selecting import eligible
from annotation.corpus.turns import turns
from annotation.errors import InputError, quoted
from annotation.files.writing import Export
from annotation.models import Item, Response, Study
from annotation.protocols import get_protocol
from annotation.protocols.base import Screen, Source
from annotation.studies.units import build_units
from evaluation.judges import prompts
from evaluation.judges.settings import KIND, Judge
from generation.chat.base import Asking, Chat, question
from generation.jobs.attempt import Attempt
from generation.jobs.creating import create_job
from generation.models import Job

ORDERS = ("first order", "reversed order")
TOKENS_PER_LINE = 12  # beside its label


def judges_of(study: Study) -> QuerySet[Job]:
    return study.project.jobs.filter(kind=KIND, spec__study=study.pk).order_by("-pk")


def create_judging(study: Study, settings: Judge, queue: str) -> Job:
    study.require_own("guidelines for a model judge")
    if study.state == Study.State.DRAFT or study.spec.protocol == "cause":
        raise InputError("A model can judge an A/B test or a rating study, once it is launched.")
    spec = {"study": study.pk, "settings": settings.model_dump()}
    title = f"Judge {study.name} with {settings.model}"
    return create_job(study.project, queue, dataset=study.dataset, kind=KIND, title=title, spec=spec)


def _units(study: Study, further: int) -> Iterator[tuple[int, list[int]]]:
    """The study's own, and then the next items that its draw would have given."""
    spec, own = study.spec, list(study.units.order_by("number").values_list("item", "orders"))
    yield from ((item, orders[0]) for item, orders in own)
    rated, random = {item for item, _ in own}, Random(spec.seed)
    size = min(len(rated) + further, eligible(study.dataset, spec, spec.systems).count())
    for unit in build_units(study.dataset, spec.model_copy(update={"items": size}), None) if further else ():
        if unit.item not in rated:
            yield unit.item, random.sample(list(unit.content.responses), len(unit.content.responses))


def perform(attempt: Attempt) -> None:
    study, settings = Study.objects.get(pk=attempt.job.spec["study"]), Judge(**attempt.job.spec["settings"])
    spec, units = study.spec, list(_units(study, settings.further_items))
    protocol, lines = get_protocol(spec.protocol), prompts.lines_for(spec, len(units[0][1]))
    items, texts, sources = dict[int, Item](), {}, {}
    for part in in_parts(sorted({item for item, _ in units})):
        items |= Item.objects.in_bulk(part)
        for pk, system, text in Response.objects.filter(item__in=part).values_list(
            "pk", "system__name", "text"
        ):
            texts[pk], sources[pk] = text, Source(system, "", len(text))
    screens = [
        (items[item].key, order, Screen(items[item].context, shown[::way], {}))
        for item, shown in units
        for order, way in zip(ORDERS, (1, -1), strict=True)
    ]
    asked = [
        prompts.screen_text(
            turns(screen.context, study.dataset.kind), [texts[pk] for pk in screen.shown], lines
        )
        for *_, screen in screens
    ]
    limit = settings.thinking_tokens + sum(TOKENS_PER_LINE + len(line.label.encode()) for line in lines)
    asking = Asking(
        "Asking the judge",
        limit,
        labels=[line.label for line in lines],
        choices=[[*line.choices] for line in lines],
    )
    chat, guidelines, bodies, unread = Chat(settings, attempt), prompts.instruction(spec), {}, ""
    for reminder in ("", prompts.REMINDER):
        waiting = [n for n in range(len(screens)) if n not in bodies]
        questions = [question("", guidelines, [asked[n] + reminder]) for n in waiting]
        for n, reply in zip(waiting, chat.complete(asking, questions), strict=True):
            if body := prompts.read_reply(reply.text, lines):
                bodies[n] = body
            else:
                unread = reply.text or f"({reply.ending.replace('_', ' ')})"
        asking = replace(asking, stage="Asking again where the reply could not be read")
    if not bodies:
        raise InputError(
            f"None of the model's replies could be read as an answer. The last: {quoted(unread, 300)}. "
            "Replies are kept, so choose another model, or give one that reasons first more thinking "
            "tokens."
        )
    rows = [
        [key, order, *row]
        for n, (key, order, screen) in enumerate(screens)
        if n in bodies
        for row in protocol.rows(spec, screen, protocol.parse(spec, screen, bodies[n]), sources)
    ]
    counts = {"items": len(items), "screens": len(screens), "unread": len(screens) - len(bodies)}
    model = Path(settings.model).name if Path(settings.model).is_absolute() else settings.model
    attempt.finish(
        counts | {"model": model, "columns": ["item_id", "rater", *protocol.columns], "rows": rows}
    )


def export_judge(job: Job) -> Export:
    rows: list[list[Any]] = job.result["rows"]
    model = job.result["model"]
    return Export([*job.result["columns"], "judge", "model_labelled"], ([*row, model, 1] for row in rows))
