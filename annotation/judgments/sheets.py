"""Turns a long or wide sheet of judgments into a row for each judgment."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from operator import itemgetter

from annotation.errors import InputError, counted, listed, quoted
from annotation.files.table import Row, Table, header_key
from annotation.judgments.roles import BETTER, JOINED, METADATA, MTURK, ORIGIN, WIDE, Tidy, after
from annotation.names import TIE

Getter = Callable[[Sequence[str]], str]

ONLY_SYSTEM = "all responses"
VERSUS = re.compile(r"[\s_\-]vs\.?[\s_\-]", re.IGNORECASE)
PANDALM = {"1": "first", "2": "second", "0": TIE}
TRUTH = {"true": True, "yes": True, "false": False, "no": False}


def _constant(value: str) -> Getter:
    return lambda cells: value


@lru_cache(maxsize=1000)
def _pair(cell: str) -> list[str]:
    if len(names := VERSUS.split(cell)) != 2 and len(names := cell.split("_")) != 2:
        raise ValueError(f"{quoted(cell)} is not two systems' names joined by “vs” or by one underscore")
    return names


def _shared(table: Table, roles: Mapping[int, str]) -> dict[str, Getter]:
    """What all of a row's judgments have in common, and no one column holds."""
    at, made = {role: index for index, role in roles.items()}, dict[str, Getter]()

    def joined(glue: str, own: list[int]) -> Getter:
        return lambda cells: glue.join(filter(None, (cells[index].strip() for index in own)))

    for role, glue in JOINED.items():
        if len(own := sorted(index for index in roles if roles[index] == role)) > 1:
            made[role] = joined(glue, own)
    if "pair" in at and "system_a" not in at:
        made["system_a"] = lambda cells: _pair(cells[at["pair"]])[0]
        made["system_b"] = lambda cells: _pair(cells[at["pair"]])[1]
    elif "system_a" not in at and "response_a" in at and "response_b" in at:
        a, b = (MTURK.sub("", table.columns[at[role]]) for role in ("response_a", "response_b"))
        (head_a, _, tail_a), (head_b, _, tail_b) = a.rpartition("_"), b.rpartition("_")
        names = (head_a, head_b) if tail_a == tail_b and head_a and head_b else (a, b)  # gpt_summary
        made |= {"system_a": _constant(names[0]), "system_b": _constant(names[1])}
    if table.has("AssignmentStatus") and "counted" not in at:
        status = table.column("AssignmentStatus")
        made["counted"] = lambda cells: "0" if cells[status].strip().lower() == "rejected" else "1"
    return made


def _better(index: int, column: str, named: str, shared: Mapping[str, Getter]) -> Getter:
    """A column that says whether the system in its name did better."""

    def winner(cells: Sequence[str]) -> str:
        if (won := TRUTH.get(cells[index].strip().casefold())) is None:
            return cells[index]
        sides = [shared[side](cells) for side in ("system_a", "system_b") if side in shared] or ["a", "b"]
        if header_key(named) not in (keys := list(map(header_key, sides))):
            if "system_a" not in shared:
                raise InputError(
                    f"{column} is about {quoted(named)}. Say which columns hold the first and the second "
                    "response (response_a, response_b); their names then name the systems."
                )
            raise ValueError(f"{column} is about {quoted(named)}, which is not one of {listed(sides)}")
        return "first" if won == (keys.index(header_key(named)) == 0) else "second"

    return winner


def _answers(
    table: Table, roles: Mapping[int, str], shared: Mapping[str, Getter]
) -> tuple[list[dict[str, Getter]], set[int]]:
    """For each column of answers, the cells that it gives a judgment. Also the columns that this uses up."""
    wide = sorted(index for index, role in roles.items() if role in WIDE)
    if len(kinds := {roles[index] for index in wide}) > 1:
        raise table.error(
            table.header_row, f"the columns of answers must be of one kind, not {listed(sorted(kinds))}"
        )
    found: list[dict[str, Getter]] = []
    names, used = list[str](), set(wide)
    for index in wide:
        (answer, stands_for), column = WIDE[roles[index]], table.columns[index]
        name, cell = after(answer, column) or MTURK.sub("", column), itemgetter(index)
        value: Getter = cell
        if answer == "winner" and (better := BETTER.fullmatch(name[:200])):
            name, value = better[1], _better(index, column, better[2], shared)
        elif answer == "winner" and "cmp_key" in table.columns:
            value = lambda cells, cell=cell: PANDALM.get(cell(cells), cell(cells))  # type: ignore[misc]  # noqa: E731
        found.append({answer: value, stands_for: _constant(name), ORIGIN: _constant(column)})
        names.append(header_key(name))
    for role in ("rater", "response") if kinds == {"system_score"} else ():
        beside = {header_key(after(role, column)): index for index, column in enumerate(table.columns)}
        if all(name in beside for name in names):  # annotator_gpt and response_gpt go with rating_gpt
            for name, own in zip(names, found, strict=True):
                own[role] = itemgetter(beside[name])
                used.add(beside[name])
    if kinds & {"criterion_score", "rater_score"} and "system" not in roles.values():
        found = [own | {"system": _constant(ONLY_SYSTEM)} for own in found]
    return found, used


def describe(table: Table, roles: Mapping[int, str]) -> tuple[tuple[str, str, str], ...]:
    first = table.rows[0][1]
    return tuple((name, roles.get(n, METADATA), str(first[n][:200])) for n, name in enumerate(table.columns))


def as_tidy(table: Table, roles: Mapping[int, str]) -> Tidy:
    shared, sheet = _shared(table, roles), describe(table, roles)
    answers, used = _answers(table, roles, shared)
    if not shared and not answers:
        return Tidy(table.name, table.columns, table.rows, table.header_row, settled=roles, sheet=sheet)
    plans = [shared | own for own in answers or [{}]]
    made = list(plans[0])
    kept = [n for n in range(len(table.columns)) if n not in used and roles.get(n) not in (*made, "pair")]
    answer = next((role for role in ("score", "winner") if role in made), "")
    rows, seen = list[Row](), dict[str, str]()

    def read(number: int, cells: Sequence[str]) -> None:
        common = [cells[index] for index in kept]
        for plan in plans:
            if not answer or plan[answer](cells).strip():
                own = [plan[role](cells) for role in made]
                rows.append((number, (*common, *map(seen.setdefault, own, own, strict=True))))

    table.read_rows(read)
    if not rows:
        raise table.error(
            table.header_row, f"there is nothing in its {counted(len(plans), 'column')} of answers"
        )
    settled = {place: roles[index] for place, index in enumerate(kept) if index in roles}
    settled |= dict(enumerate(made, len(kept)))
    columns = [*(table.columns[index] for index in kept), *made]
    return Tidy(table.name, columns, rows, table.header_row, settled=settled, sheet=sheet)
