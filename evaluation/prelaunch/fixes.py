"""A fix has the draft use a narrower sample, or a rewritten copy of a system. No stored text changes."""

from collections.abc import Sequence
from itertools import count
from typing import Any

from django.db import transaction

from annotation.bulk import insert_rows
from annotation.corpus.selecting import eligible, save_sample, select_items
from annotation.errors import InputError, counted, listed, quoted, validated
from annotation.models import Response, Sample, Study, System
from annotation.names import MAX_NAME
from annotation.studies.drafting import save_draft
from annotation.studies.spec import StudySpec
from evaluation.prelaunch import KINDS
from evaluation.prelaunch.findings import FINDERS, findings
from evaluation.prelaunch.sheet import Sheet
from evaluation.prelaunch.shifts import find_shifts

LEFT_OUT = {
    "missing": "with a missing response",
    "empty": "with an empty response",
    "identical": "with identical responses",
    "training": "from training",
}
REWRITTEN = {
    "shifted": "with responses moved to the items that they fit",
    "leftovers": "with tags and prompt text removed",
    "style": "with casing, spacing and contractions normalised",
    "length": "with responses cut to whole sentences near the length of each item's shortest",
}
UNSURE = 3  # places on each side of where a shift seems to start, which get no response


def _free_name(stem: str, taken: Sequence[str]) -> str:
    names = (f"{stem[: MAX_NAME - 15]} (fixed{f' {n}' * (n > 1)})" for n in count(1))
    return next(name for name in names if name not in taken)


def _redraft(study: Study, spec: StudySpec) -> None:
    """With no more items than are left."""
    left = eligible(study.dataset, spec, spec.systems).count()
    save_draft(study.dataset, spec.model_copy(update={"items": spec.items and min(spec.items, left)}), study)


def _leave_out(study: Study, kind: str) -> str:
    """Over all eligible items, so that those drawn in their place are sound too."""
    dataset, spec = study.dataset, study.spec
    pool = select_items(dataset, whole := spec.model_copy(update={"items": None}), spec.systems)
    found = FINDERS[kind](Sheet.of(dataset, spec.systems, pool)) if kind in FINDERS else ()
    faulty = {pk for finding in found for pk in finding.items}
    if not (kept := [pk for pk in pool if pk not in faulty]):
        raise InputError(f"Every item is one {LEFT_OUT[kind]}, so none would be left.")
    earlier = dataset.samples.filter(name=spec.sample).values_list("description", flat=True).first()
    name = _free_name(spec.name, list(dataset.samples.values_list("name", flat=True)))
    less = f"{counted(len(faulty), 'item') if faulty else 'those'} {LEFT_OUT[kind]}"
    described = f"{earlier or whole.describe()}, less {less}"
    with transaction.atomic():
        Sample.objects.filter(pk=save_sample(dataset, name, whole, kept).pk).update(description=described)
        _redraft(study, spec.model_copy(update={"sample": name}))
    return f"The draft now draws from the sample {quoted(name)}, without items {LEFT_OUT[kind]}."


def _rewritten(sheet: Sheet, system: str, kind: str) -> dict[int, str]:
    own = sheet.texts[system]
    if kind != "shifted":
        return {pk: sheet.rewritten(system, pk, kind) for pk in own}
    for shift in find_shifts(sheet.dataset, [system]):
        margin = UNSURE * bool(shift.start)
        moved = ((n + shift.offset, pk) for n, pk in enumerate(shift.order) if n >= shift.start + margin)
        before = {pk: own[pk] for pk in shift.order[: max(0, shift.start - margin)]}
        return before | {shift.order[n]: own[pk] for n, pk in moved if 0 <= n < len(shift.order)}
    return own


def _copy(system: System, texts: dict[int, str], change: str) -> str:
    """Returns the copy's name."""
    own, systems = system.provenance, system.dataset.systems
    made = {"copy_of": own.get("copy_of", system.name), "changes": [*own.get("changes", []), change]}
    kept = {name: own[name] for name in ("caveats", "trained") if name in own}
    for earlier in systems.filter(provenance__copy_of=made["copy_of"], provenance__changes=made["changes"]):
        if dict(earlier.responses.values_list("item", "text")) == texts:
            return earlier.name
    name = _free_name(made["copy_of"], list(systems.values_list("name", flat=True)))
    copy = systems.create(name=name, provenance=kept | made)
    rows = ((pk, copy.pk, 0, "", text, "{}") for pk, text in texts.items())
    insert_rows(Response, ["item_id", "system_id", "number", "key", "text", "details"], rows)
    return name


def _rewrite(study: Study, systems: Sequence[str], kind: str) -> str:
    dataset, spec = study.dataset, study.spec
    sheet = Sheet.of(dataset, spec.systems, list(dataset.items.values_list("pk", flat=True)))
    texts = {name: own for name in systems if (own := _rewritten(sheet, name, kind)) != sheet.texts[name]}
    if not texts:
        raise InputError(f"That would change no response of {listed(systems)}.")
    with transaction.atomic():
        names = {
            name: _copy(dataset.systems.get(name=name), own, REWRITTEN[kind]) for name, own in texts.items()
        }
        renamed: dict[str, Any] = spec.model_dump()
        renamed["systems"] = [names.get(name, name) for name in spec.systems]
        renamed["baseline"] = names.get(spec.baseline, spec.baseline)
        if primary := renamed["primary"]:
            primary |= {side: names.get(primary[side], primary[side]) for side in "ab"}
        _redraft(study, validated(StudySpec, renamed))
    return f"The draft now shows {listed(names.values())}, {REWRITTEN[kind]}. The originals are kept."


def apply_fix(study: Study, kind: str) -> str:
    """Returns what was done, or nothing if the draft has no such finding."""
    if kind not in KINDS:
        raise InputError(f"There is no fix {quoted(kind)}. The fixes are {listed(KINDS)}.")
    study.require_draft()
    if not (found := [one for one in findings(study.dataset, study.spec) if one.kind == kind]):
        return ""
    if kind in LEFT_OUT:
        return _leave_out(study, kind)
    return _rewrite(study, [name for one in found for name in one.systems], kind)
