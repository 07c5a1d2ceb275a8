"""The pre-launch check. Each finder reads a sheet, and yields its findings of one kind."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import permutations
from statistics import fmean, median

from annotation.corpus.selecting import eligible, matching, select_items
from annotation.corpus.splits import SPLIT_NAMES, TEST
from annotation.errors import counted, listed, quoted
from annotation.models import Dataset
from annotation.studies.spec import StudySpec
from evaluation.prelaunch.sheet import EXAMPLES, Example, Finding, Sheet
from evaluation.prelaunch.shifts import find_shifts
from evaluation.prelaunch.wording import HABITS, NOTHING, phrases
from generation.lora.splitting import text_key, text_keys
from generation.models import Job

FEW = 5  # items, below which no habit shows
HABIT_GAP = 0.4  # between two systems' shares of responses
LONGER_SHARE, LONGER_BY = 0.9, 1.5
SHIFT_SAMPLE = 600
LEAVE_OUT = "Leave such items out"
FORGIVES = "Leaving them out forgives that failure."


def _leaving_out(
    sheet: Sheet, kind: str, items: Iterable[int], what: str, advice: str = ""
) -> Iterator[Finding]:
    if found := list(items):
        text = f"{len(found):,} of {counted(len(sheet.items), 'item')}: {what}"
        yield Finding(kind, text, LEAVE_OUT, sheet.examples(found), items=found, advice=advice)


def _empty(sheet: Sheet) -> Iterator[Finding]:
    blank = {
        name: {pk for pk, text in own.items() if text.strip().casefold() in NOTHING}
        for name, own in sheet.texts.items()
    }
    items = (pk for pk in sheet.items if any(pk in own for own in blank.values()))
    what = f"an empty response from {listed(name for name, own in blank.items() if own)}."
    yield from _leaving_out(sheet, "empty", items, what, FORGIVES)


def _identical(sheet: Sheet) -> Iterator[Finding]:
    def repeats(pk: int) -> bool:
        texts = [re.sub(r"\W+", "", own[pk].casefold()) or own[pk].strip() for own in sheet.texts.values()]
        return len(set(said := list(filter(None, texts)))) < len(said)

    what = "two systems give the same response."
    advice = "Those can only tie, so leaving them out enlarges differences. If all are, check your files."
    yield from _leaving_out(sheet, "identical", filter(repeats, sheet.items), what, advice)


def _training(sheet: Sheet) -> Iterator[Finding]:
    models = sheet.dataset.systems.filter(name__in=sheet.texts).values_list("provenance__trained", flat=True)
    jobs = Job.objects.filter(pk__in=[pk for pk in models if pk], project=sheet.dataset.project_id)
    ids = sorted({pk for own in jobs.values_list("items", flat=True) for pk in own})
    learned = set(text_keys(ids))
    items = (
        pk
        for pk, item in sheet.items.items()
        if SPLIT_NAMES.get(item.split.casefold(), TEST) != TEST
        or (learned and text_key(item.context) in learned)
    )
    what = "in a training or validation split, or among those that a system was trained on."
    yield from _leaving_out(sheet, "training", items, what)


def _echo(sheet: Sheet) -> Iterator[Finding]:
    """Only a system that was generated here has its instruction on record."""
    echoing = {}
    for name, made in sheet.dataset.systems.filter(name__in=sheet.texts).values_list("name", "provenance"):
        if told := phrases((made.get("training") or made).get("instruction", "")):
            echoing[name] = {pk for pk, text in sheet.texts[name].items() if told & phrases(text)}
    items = (pk for pk in sheet.items if any(pk in own for own in echoing.values()))
    what = (
        f"a response of {listed(name for name, own in echoing.items() if own)} repeats words of its "
        "instruction."
    )
    yield from _leaving_out(sheet, "echo", items, what, FORGIVES)


def _leftovers(sheet: Sheet) -> Iterator[Finding]:
    for name, own in sheet.texts.items():
        if items := [
            pk for pk, text in own.items() if sheet.rewritten(name, pk, "leftovers") != text.strip()
        ]:
            text = f"{counted(len(items), 'response')} of {quoted(name)}: leftover tags or prompt text."
            yield Finding(
                "leftovers",
                text,
                "Clean these responses",
                sheet.previews(items, [name], "leftovers"),
                systems=[name],
            )


def _style(sheet: Sheet) -> Iterator[Finding]:
    told, items = [], list[int]()
    for habit, shows in HABITS.items() if len(sheet.items) >= FEW else ():
        having = {name: [pk for pk, text in own.items() if shows(text)] for name, own in sheet.texts.items()}
        least, *_, most = sorted(having, key=lambda name: len(having[name]))
        low, high = (len(having[name]) / len(sheet.items) for name in (least, most))
        if high - low >= HABIT_GAP:
            told.append(
                f"{quoted(most)} {habit} in {high:.0%} of responses, and {quoted(least)} in {low:.0%}."
            )
            items = items or having[most]
    if told:
        text = f"Raters can tell the systems apart. {' '.join(told)}"
        fix = "Give all the same casing, spacing and contractions"
        yield Finding(
            "style", text, fix, sheet.previews(items, list(sheet.texts), "style"), systems=list(sheet.texts)
        )


def _length(sheet: Sheet) -> Iterator[Finding]:
    found = []
    for a, b in permutations(sheet.texts, 2) if len(sheet.items) >= FEW else ():
        ratios = [len(sheet.texts[a][pk]) / max(1, len(sheet.texts[b][pk])) for pk in sheet.items]
        if (share := fmean(ratio > 1 for ratio in ratios)) >= LONGER_SHARE and median(ratios) >= LONGER_BY:
            found.append((median(ratios), share, a, b))
    if found:
        ratio, share, a, b = max(found)
        text = (
            f"Length gives {quoted(a)} away: it is longer than {quoted(b)} on {share:.0%} of items, "
            f"typically {ratio:.1f} times."
        )
        advice = "Cutting changes what is compared, so do not cut if length is part of your claim."
        fix = "Cut each item's responses to like lengths"
        yield Finding(
            "length",
            text,
            fix,
            sheet.previews(list(sheet.items), [a, b], "length"),
            systems=list(sheet.texts),
            advice=advice,
        )


def _shifted(sheet: Sheet) -> Iterator[Finding]:
    for shift in find_shifts(sheet.dataset, list(sheet.texts), SHIFT_SAMPLE):
        order, name = shift.order, shift.system
        near = [
            order[shift.start],
            *(order[n + k] for n in shift.clearest for k in (0, shift.offset) if 0 <= n + k < len(order)),
        ]
        own = Sheet.of(sheet.dataset, [name], near)
        examples = [
            Example(
                own.items[order[n]].key,
                own.items[order[n]].context,
                [
                    (name, own.texts[name][order[n]]),
                    ("It fits this message", own.items[order[n + shift.offset]].context),
                ],
            )
            for n in shift.clearest
        ]
        away = f"{counted(abs(shift.offset), 'place')} {'later' if shift.offset > 0 else 'earlier'}"
        text = (
            f"{quoted(name)} looks shifted: from about item {quoted(own.items[near[0]].key)} on, its "
            f"responses fit the item {away} better than their own."
        )
        advice = "Check its file for a lost or an added line."
        yield Finding(
            "shifted", text, "Move them to the items that they fit", examples, systems=[name], advice=advice
        )


def _missing(dataset: Dataset, spec: StudySpec) -> Iterator[Finding]:
    pool = matching(dataset, spec)
    lacking = pool.exclude(pk__in=eligible(dataset, spec, spec.systems).values("pk")).order_by("pk")
    if count := lacking.count():
        sheet = Sheet.of(dataset, spec.systems, list(lacking.values_list("pk", flat=True)[:EXAMPLES]))
        total = pool.count()
        names = (name for name in spec.systems if eligible(dataset, spec, [name]).count() < total)
        text = (
            f"{count:,} of {counted(total, 'item')}: no response from {listed(names)}, so they are not drawn."
        )
        advice = "Import the missing ones, or results cover only what every system answered."
        yield Finding(
            "missing", text, "Keep to the complete items", sheet.examples(list(sheet.items)), advice=advice
        )


FINDERS: dict[str, Callable[[Sheet], Iterator[Finding]]] = {
    "shifted": _shifted,
    "leftovers": _leftovers,
    "training": _training,
    "empty": _empty,
    "echo": _echo,
    "style": _style,
    "length": _length,
    "identical": _identical,
}


def findings(dataset: Dataset, spec: StudySpec, items: Sequence[int] = ()) -> list[Finding]:
    """On the items that the spec draws, or else on these. A cause study has its own screening."""
    if spec.protocol == "cause":
        return []
    sheet = Sheet.of(dataset, spec.systems, items or select_items(dataset, spec, spec.systems))
    return [*(found for finder in FINDERS.values() for found in finder(sheet)), *_missing(dataset, spec)]
