"""Recognises a tidy table of ratings, A/B choices or causes, and checks it."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from annotation.errors import InputError, listed, quoted
from annotation.files.coded import Coded
from annotation.files.table import Table, header_key
from annotation.files.writing import Export
from annotation.judgments.layouts import read_judgments
from annotation.judgments.roles import ALIASES
from annotation.names import TIE, name_key
from annotation.studies.spec import LOOKS, MOST_SUPPORTIVE
from evaluation.analysis import cells
from evaluation.analysis.cells import Columns
from evaluation.analysis.judgments import DRAW, LOSS, WIN, Judgments, Kind, Rows
from evaluation.stats.basics import Codes, Values, combine

TIES = {TIE, "tied", "draw", "equal", "equally good", "equally bad"}
NO_CHOICE = cells.GAPS - {"none", "-"}  # those two could mean a tie
SIDES = {
    f"{prefix}{side}": value
    for prefix in ("", "system", "model")
    for side, value in (("a", WIN), ("b", LOSS))
} | {"first": WIN, "second": LOSS}


class NoJudgmentsError(InputError):
    pass


def read_judgment_table(path: Path, chosen: Mapping[str, str]) -> Table:
    return read_judgments([path], chosen)


def load_judgments(
    table: Table, chosen: Mapping[str, str], scale: Sequence[str] = (), by_model: bool = False
) -> Judgments:
    """People's rows, or with `by_model` the model-labelled ones. The two are never pooled."""
    judgments, kept = check_judgments(Columns(table, table.roles(ALIASES, chosen)), scale, by_model)
    return replace(judgments, rows=judgments.rows.where(kept))


def judgments_in(name: str, export: Export, by_model: bool = False) -> Judgments | None:
    table = Table(name, list(export.columns), Coded(enumerate(export.rows, 2)))
    try:
        return load_judgments(table, {}, by_model=by_model) if table.rows else None
    except NoJudgmentsError:
        return None


def check_judgments(
    columns: Columns, scale: Sequence[str], by_model: bool = False
) -> tuple[Judgments, Codes]:
    """A judgment for each row of the table, and the indexes of those that count."""
    table = columns.table
    if not any(role in columns for role in ("score", "winner", "cause")):
        raise table.missing("score (ratings), winner (A/B) or cause")
    chosen = "winner" in columns and ("system_a" in columns or "score" not in columns)
    kind: Kind = "ab" if chosen else "rating" if "score" in columns else "cause"
    answers: dict[Kind, list[Callable[[], Any]]] = {
        "ab": [lambda: _choices(columns, scale)],
        "rating": [
            lambda: columns.parse(["system"], cells.first_spelling()),
            lambda: columns.numbers("score", cells.on_scale(scale) if scale else cells.score),
        ],
        "cause": [
            lambda: columns.parse(["sentence", *["reply_id"] * ("reply_id" in columns)], _sentence),
            lambda: columns.numbers("cause", cells.flag),
        ],
    }
    (item, items), (rater, raters), (criterion, criteria), *answer = table.read_columns(
        lambda: cells.in_natural_order(*columns.parse(["item_id"], cells.name)),
        lambda: cells.in_natural_order(*columns.parse(["rater"], cells.first_spelling())),
        lambda: _criteria(columns),
        *answers[kind],
    )
    position, length, pairs = columns.optional("position"), lengths(columns, ""), []
    if chosen:
        ((subject, pairs, value, flipped),) = answer
        position = np.where(flipped, 1 - position, position)
        length = (lengths(columns, "_a") - lengths(columns, "_b")) * np.where(flipped, -1, 1)
        systems = list(dict.fromkeys(system for pair in pairs for system in pair))
    else:
        (subject, names), value = answer
        systems = names if kind == "rating" else []
    rows = Rows(item, rater, criterion, subject, value, position, length)
    judgments = Judgments(kind, rows, items, raters, criteria, systems, pairs)

    # Annotators who saw the same suggestions agree through them, not with each other.
    usable = (columns.optional("counted", cells.flag) != 0) & (columns.optional("assisted", cells.flag) != 1)
    if not (wanted := (columns.optional("model_labelled", cells.flag) == 1) == by_model).any():
        advice = "It needs model_labelled = 1." if by_model else "Give it with --judge, beside people's."
        raise InputError(f"{table.name} is {'not ' * by_model}model-labelled. {advice}")
    usable &= wanted
    if not len(given := np.flatnonzero(~np.isnan(judgments.rows.value) & usable)):
        raise NoJudgmentsError(
            f"{table.name} has no judgments: every answer is empty, assisted or not counted."
        )
    judgments = _as_answered(judgments, given)
    kept = _without_repeats(table, judgments, given)
    _check_picks(table, judgments, kept)
    return _with_design(judgments, columns), kept


def lengths(columns: Columns, side: str) -> Values:
    """As the table gives them, or else those of its responses."""
    if f"length{side}" in columns or (index := columns.index.get(f"response{side}")) is None:
        return columns.optional(f"length{side}")
    codes, texts = columns.column(index)
    return np.asarray(np.fromiter(map(len, texts), float)[codes])


def by_answer(judgments: Judgments, indexes: Codes) -> tuple[Codes, Codes]:
    """These rising indexes with each rater's answer to one screen together, and where each answer starts."""
    rows = judgments.rows
    parts = [rows.item, rows.rater, *[rows.subject] * (judgments.kind == "ab")]
    answer = combine(*(part[indexes] for part in parts))
    first = np.unique(answer, return_index=True)[1][answer]
    order = np.argsort(first, kind="stable")
    return indexes[order], np.flatnonzero(np.diff(first[order], prepend=-1))


def _as_answered(judgments: Judgments, given: Codes) -> Judgments:
    """Lists criteria and systems as they first come in whole answers, so that a study's export keeps them."""
    if judgments.kind == "cause":
        return judgments
    rows, order = judgments.rows, by_answer(judgments, given)[0]

    def listing(codes: Codes, names: list[str]) -> tuple[Codes, list[str]]:
        first = np.full(len(names), len(order))
        np.minimum.at(first, codes[order], np.arange(len(order)))
        ranked = np.argsort(first, kind="stable")
        return np.argsort(ranked)[codes], [names[code] for code in ranked]

    criterion, criteria = listing(rows.criterion, judgments.criteria)
    rated = judgments.kind == "rating"
    subject, systems = (
        listing(rows.subject, judgments.systems) if rated else (rows.subject, judgments.systems)
    )
    rows = replace(rows, criterion=criterion, subject=subject)
    return replace(judgments, rows=rows, criteria=criteria, systems=systems)


def _criteria(columns: Columns) -> tuple[Codes, list[str]]:
    if "criterion" not in columns:
        name = "cause" if "cause" in columns and "score" not in columns else "overall"
        return np.zeros(len(columns.table.rows), dtype=np.int64), [name]
    spelling = cells.first_spelling()
    pick = header_key(MOST_SUPPORTIVE)
    return columns.parse(
        ["criterion"], lambda cell: MOST_SUPPORTIVE if header_key(cell) == pick else spelling(cell)
    )


def _sentence(sentence: str, reply: str = "") -> tuple[str, str]:
    return cells.name(sentence).removesuffix(".0"), reply


def _choices(columns: Columns, scale: Sequence[str]) -> tuple[Codes, list[tuple[str, str]], Values, Codes]:
    """Each pair keeps the order of its first row; later rows that have it reversed are flipped."""
    spelling = cells.first_spelling()
    pairs: dict[tuple[str, str], int] = {}
    if len(scale) not in (0, 2, 3):
        raise InputError(
            "For A/B choices, the scale is the labels of the first, a tie and the second: 1,0,2."
        )
    outcomes = (WIN, DRAW, LOSS) if len(scale) == 3 else (WIN, LOSS)
    labelled = dict(zip(map(name_key, scale), outcomes, strict=False))

    def choice(winner: str, a: str, b: str) -> tuple[int, float, bool]:
        if not a or not b or name_key(a) == name_key(b):
            raise ValueError(f"needs two different systems in system_a and system_b, not {listed([a, b])}")
        a, b = spelling(a), spelling(b)
        named = {name_key(a): WIN, name_key(b): LOSS}
        meanings = dict.fromkeys(NO_CHOICE, math.nan) | dict.fromkeys(TIES, DRAW) | named | labelled
        value = meanings.get(name_key(winner), SIDES.get(header_key(winner)))
        if value is None:
            advice = ". Give the labels of the first, a tie and the second as --scale" * winner.isdigit()
            raise ValueError(f"{quoted(winner)} is not one of {listed([a, b, TIE])}{advice}")
        if (b, a) in pairs:
            return pairs[b, a], 0.0 - value, True
        return pairs.setdefault((a, b), len(pairs)), value, False

    codes, choices = columns.parse(["winner", "system_a", "system_b"], choice)
    subject, value, flipped = (np.array(column)[codes] for column in zip(*choices, strict=True))
    # Listed as a study lists them: the systems that are second least often come first.
    seconds = Counter(b for _, b in pairs)
    ordered = sorted(pairs, key=lambda pair: [(seconds[system], system) for system in pair])
    return np.argsort([pairs[pair] for pair in ordered])[subject], ordered, value, flipped


def _without_repeats(table: Table, judgments: Judgments, given: Codes) -> Codes:
    """The indexes in `given`, less exact repeats. Two different answers to one question are an error."""
    rows = judgments.rows if len(given) == len(judgments.rows) else judgments.rows.where(given)
    question = combine(rows.item, rows.rater, rows.criterion, rows.subject)
    first = np.unique(question, return_index=True)[1]

    def problem(clash: int) -> tuple[int, str]:
        earlier = table.place(table.rows[given[first[question[clash]]]][0])
        rater, item = judgments.raters[rows.rater[clash]], judgments.items[rows.item[clash]]
        cause = f"rater {quoted(rater)} answered this for item {quoted(item)} differently in {earlier}"
        return table.rows[given[clash]][0], cause

    if len(clashes := np.flatnonzero(rows.value != rows.value[first[question]])):
        raise table.refusal(map(problem, map(int, clashes)))
    return given[first]


def _check_picks(table: Table, judgments: Judgments, kept: Codes) -> None:
    if judgments.kind != "rating" or MOST_SUPPORTIVE not in judgments.criteria:
        return
    rows = judgments.rows
    marks = kept[
        (rows.criterion[kept] == judgments.criteria.index(MOST_SUPPORTIVE)) & (rows.value[kept] != 0)
    ]
    for index in marks[rows.value[marks] != 1][:1]:
        raise table.error(
            table.rows[index][0], f"{MOST_SUPPORTIVE} must be 1 for the pick and 0 for the others"
        )
    ballot = combine(rows.item[marks], rows.rater[marks])
    for index in marks[np.bincount(ballot)[ballot] > 1][-1:]:
        rater, item = judgments.raters[rows.rater[index]], judgments.items[rows.item[index]]
        cause = f"rater {quoted(rater)} has more than one {MOST_SUPPORTIVE} pick for item {quoted(item)}"
        raise table.error(table.rows[index][0], cause)


def _with_design(judgments: Judgments, columns: Columns) -> Judgments:
    """Adds what an export says about its study, so that the file gives the study's own numbers."""
    rows = judgments.rows
    marked = rows.where(columns.optional("primary", cells.flag) == 1)
    subjects, criteria = np.unique(marked.subject), np.unique(marked.criterion)
    primary = None
    if len(criteria) == 1 and len(subjects) == {"ab": 1, "rating": 2}.get(judgments.kind):
        a, b = judgments.pairs[subjects[0]] if judgments.pairs else (judgments.systems[s] for s in subjects)
        primary = a, b, judgments.criteria[criteria[0]]
    lows, highs = columns.optional("scale_min"), columns.optional("scale_max")
    known = np.flatnonzero(lows < highs)
    firsts = known[np.unique(rows.criterion[known], return_index=True)[1]]
    looks = np.intersect1d(columns.optional("ended_at_look"), range(1, LOOKS + 1))
    return replace(
        judgments,
        primary=primary,
        raters_per_item=int(np.nanmax(columns.optional("raters_per_item"), initial=0)) or None,
        scales={judgments.criteria[rows.criterion[n]]: (float(lows[n]), float(highs[n])) for n in firsts},
        ended_at=int(looks.min()) if len(looks) else None,
        simulated=bool(np.any(columns.optional("simulated", cells.flag) == 1)),
    )
