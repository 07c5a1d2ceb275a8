"""Ratings and A/B choices as answers. Each keeps its rows of the tidy table, gaps and all."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from annotation.bulk import as_json
from annotation.errors import quoted
from annotation.names import TIE, name_key
from annotation.studies.spec import MOST_SUPPORTIVE, ImportedCriterion
from evaluation.analysis.cells import Columns
from evaluation.analysis.judgments import DRAW, WIN, Judgments
from evaluation.analysis.loading import by_answer, lengths
from evaluation.importing.drafts import Answer, Draft, Screen, differ, plain
from evaluation.stats.basics import Codes, combine

MAX_POINTS = 21  # that a chart of the scores tells apart
AT_ONCE = 5000  # answers


def criteria_of(judgments: Judgments, kept: Codes, scale: list[str]) -> list[ImportedCriterion]:
    found, rows = [], judgments.rows
    for code, key in enumerate(judgments.criteria):
        scores = np.unique(rows.value[kept[rows.criterion[kept] == code]]).tolist()
        if not scores or judgments.kind == "cause" or (key, judgments.kind) == (MOST_SUPPORTIVE, "rating"):
            continue
        name = key.replace("_", " ")
        fields: dict[str, Any] = {"key": key, "name": name[0].upper() + name[1:]}
        if judgments.kind == "rating":
            ends = [*scores, *judgments.scales.get(key, (1.0, float(len(scale))) if scale else ())]
            low, high = min(ends), max(ends)
            if all(map(float.is_integer, ends)) and high - low < MAX_POINTS:
                scores = list(map(float, range(int(low), int(high) + 1)))
            fields |= {"low": plain(low), "high": plain(high), "labels": dict(enumerate(scale, 1))}
            fields["scores"] = list(map(plain, scores)) if len(scores) <= MAX_POINTS else []
        found.append(ImportedCriterion(**fields))
    return found


def _texts(columns: Columns, judgments: Judgments, kept: Codes, draft: Draft) -> None:
    """Empty cells may stand for a text that another row gives."""
    at, rows, problems = columns.index, judgments.rows, list[tuple[int, str]]()
    sides = [side for side in (("_a", "_b") if judgments.pairs else ("",)) if f"response{side}" in columns]
    spelled = {name_key(system): system for system in judgments.systems}
    for index in map(int, kept) if sides or "context" in columns else ():
        (number, cells), item = columns.table.rows[index], int(rows.item[index])
        text = cells[at["context"]] if "context" in at else ""
        if text.strip() and differ(draft.contexts.setdefault(item, str(text)), text):
            problems.append(
                (number, f"item {quoted(draft.keys[item])} has another context in an earlier row")
            )
        for side in sides:
            system, text = spelled[name_key(cells[at[f"system{side}"]])], str(cells[at[f"response{side}"]])
            draft.texts[item, system] = known = draft.texts.get((item, system)) or text
            if text and differ(text, known):
                whose = f"{quoted(system)} has another response to item {quoted(draft.keys[item])}"
                problems.append((number, f"{whose} in an earlier row"))
    if problems:
        raise columns.table.refusal(problems)


def draft_scores(columns: Columns, judgments: Judgments, kept: Codes, names: dict[str, str]) -> Draft:
    """`names` are the systems' in the dataset."""
    kept.sort()
    rows, paired = judgments.rows, judgments.kind == "ab"
    order, starts = by_answer(judgments, kept)
    firsts = order[starts]
    unit = combine(rows.item[firsts], rows.subject[firsts] * paired)
    screens = [
        Screen(int(rows.item[index]), judgments.pairs[rows.subject[index]] if paired else ())
        for index in firsts[np.unique(unit, return_index=True)[1]]
    ]
    sides = [rows.length] * (1 + paired)
    if paired and columns.index.keys() & {"length_a", "length_b", "response_a", "response_b"}:
        codes, given = columns.parse(["system_a"], name_key)
        first_of = [name_key(a) for a, _ in judgments.pairs]
        place = np.array([given.index(key) if key in given else -1 for key in first_of])
        straight, a, b = codes == place[rows.subject], lengths(columns, "_a"), lengths(columns, "_b")
        sides = [np.where(straight, a, b), np.where(straight, b, a)]
    primary = judgments.primary or ("", "", "")
    ends = {key: [*map(plain, judgments.scales.get(key, (np.nan, np.nan)))] for key in judgments.criteria}

    def as_row(subject: int, code: int, value: float, position: float, *sizes: float) -> list[Any]:
        key, systems = (
            judgments.criteria[code],
            judgments.pairs[subject] if paired else [judgments.systems[subject]],
        )
        marked = int(key == primary[2] and all(system in primary[:2] for system in systems))
        own = [names[system] for system in systems]
        given = (TIE if value == DRAW else own[value != WIN]) if paired else plain(value)
        return [*own, key, given, plain(position), marked, *([] if paired else ends[key]), *map(plain, sizes)]

    def answers() -> Iterator[Answer]:
        edges = np.append(starts, len(order))
        for start in range(0, len(starts), AT_ONCE):
            own, part = edges[start : start + AT_ONCE + 1], slice(start, start + AT_ONCE)
            chosen = order[own[0] : own[-1]]
            arrays = (rows.subject, rows.criterion, rows.value, rows.position, *sides)
            made = list(map(as_row, *(array[chosen].tolist() for array in arrays), strict=True))
            heads = zip(
                unit[part].tolist(), rows.rater[firsts[part]].tolist(), firsts[part].tolist(), strict=True
            )
            for head, (begin, end) in zip(heads, pairwise((own - own[0]).tolist()), strict=True):
                yield Answer(*head, as_json({"rows": made[begin:end]}))

    draft = Draft(judgments.items, screens, answers, np.bincount(unit).tolist())
    _texts(columns, judgments, kept, draft)
    return draft
