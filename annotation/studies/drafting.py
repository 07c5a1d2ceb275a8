"""Fills in a spec's defaults, checks it against its dataset, and stores it as a draft."""

from typing import Any

from django.db import IntegrityError, transaction

from annotation.corpus.selecting import select_items
from annotation.errors import InputError, listed, quoted
from annotation.models import Dataset, Rater, Study
from annotation.models.studies import LAUNCHED
from annotation.names import numbered_raters
from annotation.projects import member_ids
from annotation.protocols import PROTOCOLS, get_protocol
from annotation.protocols.base import Protocol
from annotation.studies.spec import NET_PREFERENCE, Assumed, Criterion, StudySpec


def complete(spec: StudySpec) -> StudySpec:
    """The spec with every default written out, so that later releases cannot change what a study asked."""
    protocol = get_protocol(spec.protocol)
    if spec.double_rated and "raters_per_item" not in spec.model_fields_set:
        spec = spec.model_copy(update={"raters_per_item": 1})
    filled: dict[str, Any] = {
        "criteria": [_with_standard(criterion, protocol) for criterion in spec.criteria or protocol.criteria],
        "guidelines": spec.guidelines.strip() or protocol.guidelines,
    }
    if not spec.raters and not spec.crowd:
        filled["raters"] = numbered_raters(spec.most_seats)
    elif not spec.crowd and "raters_per_item" not in spec.model_fields_set:
        filled["raters_per_item"] = min(spec.raters_per_item, len(spec.raters))
    if spec.plan and protocol.variances:
        usual = get_protocol(spec.planned_as).variances
        filled["plan"] = Assumed.model_validate(usual | spec.plan.model_dump(exclude_none=True))
    # Every pair is reported in the order of `systems`: a baseline first, and the primary pair as a against b.
    filled["systems"] = systems = sorted(spec.systems, key=lambda system: system != spec.baseline)
    if (primary := spec.primary) and {primary.a, primary.b} <= set(systems):
        first, second = sorted((systems.index(primary.a), systems.index(primary.b)))
        systems[first], systems[second] = primary.a, primary.b
    spec = spec.model_copy(update=filled)
    _check(spec, protocol)
    return spec


def _with_standard(criterion: Criterion, protocol: Protocol) -> Criterion:
    standard = (one for source in (protocol, *PROTOCOLS.values()) for one in source.criteria)
    values = next((one.model_dump() for one in standard if one.key == criterion.key), {})
    if (criterion.low, criterion.high) != (values.get("low"), values.get("high")):
        values |= {"labels": {}, "examples": [], "example_context": ""}  # they belong to the standard scale
    values |= criterion.model_dump(exclude_unset=True)
    values["name"] = values.get("name") or criterion.key.replace("_", " ").capitalize()
    return Criterion.model_validate(values)


def _check(spec: StudySpec, protocol: Protocol) -> None:
    if spec.protocol != "cause" and (spec.rounds or spec.quotas or spec.keep):
        raise InputError("rounds, quotas and keep are for cause studies.")
    if spec.rounds or spec.quotas:
        _check_rounds(spec)
    elif not spec.crowd and len(spec.raters) < spec.most_seats:
        raise InputError(
            f"raters: an item needs {spec.most_seats} different raters, but the list has "
            f"{len(spec.raters)}. Name more, or lower the raters per item."
        )
    elif spec.raters and not spec.named_seats(spec.raters_per_item):
        raise InputError("raters: named raters and a crowd together need at least 2 raters per item.")
    if (primary := spec.primary) and spec.systems:
        if primary.a == primary.b or not {primary.a, primary.b} <= set(spec.systems):
            raise InputError(f"primary: a and b must be two of the study's systems: {listed(spec.systems)}.")
        if primary.criterion not in (questions := protocol.questions(spec)):
            raise InputError(f"primary: {quoted(primary.criterion)} is not one of {listed(questions)}.")
    if spec.double_rated and (spec.raters_per_item != 1 or spec.rounds):
        raise InputError(
            "double_rated: a share of double-rated items needs one rater per item, and no rounds."
        )
    if spec.plan and spec.planned_as == "ab" and spec.plan.difference > 1:
        raise InputError(f"plan.difference: {NET_PREFERENCE}.")
    if spec.stopping == "looks" and not (spec.primary and spec.systems):
        raise InputError("stopping: the five looks need a primary comparison to look at.")
    protocol.check(spec)
    _check_steps(spec, protocol)


def _check_steps(spec: StudySpec, protocol: Protocol) -> None:
    checks = spec.checks
    if spec.rounds and (
        spec.opening_steps or spec.steps.survey or checks.attention or checks.gold or checks.repeats
    ):
        raise InputError("A study in rounds has no steps or checks: its shared rounds serve for those.")
    if bool(checks.gold) != bool(spec.known_items("gold")):
        raise InputError(
            'checks.gold: known-answer checks need both a rate above 0 and known items with use = "gold".'
        )
    size = {"ab": 2, "cause": 1}.get(spec.protocol, len(spec.systems))
    for number, item in enumerate(spec.known, 1):
        try:
            protocol.expect(spec, item)
            if item.use == "gold" and len(item.responses) != size:
                raise InputError(
                    f"a known-answer check must look like any task, so it needs {size} responses"
                )
        except InputError as error:
            raise InputError(f"Known item {number}: {error}.") from None


def _check_rounds(spec: StudySpec) -> None:
    if spec.crowd or not spec.rounds:
        raise InputError("rounds: quotas need rounds, and rounds need named annotators and no crowd.")
    if any(planned.posts is None for planned in spec.rounds[:-1]):
        raise InputError("rounds: only the last round can take the rest. Give the others a number of posts.")
    if spec.quotas and (set(spec.quotas) != set(spec.raters) or not any(spec.quotas.values())):
        raise InputError(f"quotas: give one to each of {listed(spec.raters)}, and not 0 to all.")
    for number, planned in enumerate(spec.rounds, 1):
        if planned.min_alpha is not None and (
            len(spec.raters) < 2 or (planned.kind == "split" and not planned.overlap)
        ):
            raise InputError(
                f"rounds: round {number} requires an alpha, but no post in it has two annotators."
            )


def save_draft(dataset: Dataset, spec: StudySpec, study: Study | None = None) -> Study:
    """Create a draft, or change one. Raters who stay keep their links."""
    if study:
        study.require_draft()
    spec = complete(spec)
    select_items(dataset, spec, spec.systems)
    dataset.require_contexts("to show raters")
    earlier = list(dataset.project.studies.exclude(name=spec.name).values_list("name", flat=True))
    if unknown := [name for name in (spec.crowd.keep_out if spec.crowd else []) if name not in earlier]:
        raise InputError(
            f"crowd.keep_out: there is no other study {listed(unknown)}. Known: {listed(earlier)}."
        )
    fields = {"name": spec.name, "settings": spec.model_dump(mode="json")}
    try:
        with transaction.atomic():
            if study is None:
                study = Study.objects.create(project_id=dataset.project_id, dataset=dataset, **fields)
            elif Study.objects.filter(pk=study.pk, state=Study.State.DRAFT).update(**fields):
                study.refresh_from_db()
            else:
                raise InputError(LAUNCHED)
            study.raters.exclude(name__in=spec.raters).delete()
            known = set(study.raters.values_list("name", flat=True))
            users = member_ids(dataset.project_id)
            new = (name for name in spec.raters if name not in known)
            Rater.objects.bulk_create(Rater(study=study, name=name, user_id=users.get(name)) for name in new)
    except IntegrityError:
        raise InputError(f"name: this project already has a study called {quoted(spec.name)}.") from None
    return study
