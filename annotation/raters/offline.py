"""A named rater's list as a workbook, laid out like Lee et al.'s Tables 6 and 7 side by side, and back."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from django.db import transaction

from annotation.corpus.turns import turns
from annotation.documents import Json
from annotation.errors import InputError, counted, quoted
from annotation.files.reading import read_table
from annotation.files.table import Table, vocabulary
from annotation.files.writing import XLSX_MAX_CELL
from annotation.models import Judgment, Rater
from annotation.names import TIE, name_key
from annotation.raters.answers import save_answer
from annotation.raters.tasks import Task, all_tasks, response_texts
from annotation.raters.visitor import RefusedError, Visitor, identify
from annotation.studies.spec import StudySpec

INDEX, CONTEXT, PICK, KEY = "Index #", "Speaker text", "Most Supportive", "Key"


def _visitor(rater: Rater) -> Visitor:
    rater.study.require_own("workbooks")
    if rater.platform_id or rater.study.spec.protocol == "cause":
        raise InputError("Workbooks are for the named raters of an A/B test or a rating study.")
    if rater.step not in ("", Rater.Step.SURVEY) or rater.exclusion or not rater.tasks:
        raise InputError(
            f"{quoted(rater.name)} has no tasks open to them. A workbook needs a launched study, and any "
            "consent or quiz done through their link first."
        )
    return identify(rater.token)


def _key(rater: Rater, task: Task) -> str:
    """Ties a row to one rater's task, and so to its order. It says nothing about the systems."""
    return "k" + hashlib.sha256(f"{rater.study.created.timestamp():.0f}:{task.id}".encode()).hexdigest()[:8]


def _questions(spec: StudySpec) -> list[str]:
    """The columns that the rater fills in."""
    if spec.protocol == "ab":
        return [f"{number}. {criterion.name}" for number, criterion in enumerate(spec.criteria, 1)]
    initials = "".join(criterion.name[0].upper() for criterion in spec.criteria)
    return [*(f"{initials} of {n + 1}" for n in range(len(spec.systems))), *[PICK] * spec.most_supportive]


def _guide(spec: StudySpec) -> list[str]:
    how = "For each question, write 1 or 2 for the better response, or tie."
    if spec.protocol == "rating":
        order, example = (
            ", ".join(one.name for one in spec.criteria),
            " ".join(str(one.high) for one in spec.criteria),
        )
        how = (
            f"For each response, write its scores in one cell, in this order: {order}. For example: "
            f"{example}."
        )
        how += f" Under {PICK}, write the number of one response." * spec.most_supportive
    lines = [f"{how} Leave the other columns as they are.", spec.guidelines]
    for one in spec.criteria:
        lines.append(
            "\n".join([f"{one.name}: {one.definition}", *one.scale_in_words() * (spec.protocol == "rating")])
        )
    return lines


def write_workbook(rater: Rater, target: IO[bytes]) -> None:
    """With the tasks that are still open, checks included, in the orders of the rater's own page."""
    import xlsxwriter  # slow to import

    visitor = _visitor(rater)
    tasks, spec = [task for task in all_tasks(visitor) if not task.revision], visitor.spec
    texts, shown = response_texts(tasks), 2 if spec.protocol == "ab" else len(spec.systems)
    header = [INDEX, CONTEXT, *(f"Response {n + 1}" for n in range(shown)), *_questions(spec), KEY]
    with xlsxwriter.Workbook(target, {"constant_memory": True}) as book:
        # As text, or a spreadsheet would make a date of 4 5 3, and drop the zero of 043.
        plain = {"text_wrap": True, "valign": "top", "num_format": "@"}
        text, bold, blank = (
            book.add_format(plain | more)
            for more in ({}, {"bold": True}, {"bg_color": "#FFF6DA", "border": 4})
        )
        sheet, guide = book.add_worksheet("Tasks"), book.add_worksheet("Guidelines")
        sheet.freeze_panes(1, 0)
        for column, name in enumerate(header):
            sheet.set_column(column, column, 50 if name == CONTEXT else 34 if 1 < column < shown + 2 else 12)
            sheet.write_string(0, column, name, bold)
        for row, task in enumerate(tasks, 1):
            said = turns(task.screen.context, visitor.kind)
            labels = ("Listener: ", "Speaker: ") if len(said) > 1 else ("", "")
            cells = [str(task.number), "\n".join(labels[turn["speaker"]] + turn["text"] for turn in said)]
            cells += ((task.texts or texts)[response] for response in task.screen.shown)
            if max(map(len, cells)) > XLSX_MAX_CELL:
                raise InputError(
                    f"Task {task.number} has a text over the {XLSX_MAX_CELL:,} characters of a cell."
                )
            for column, cell in enumerate(cells):
                sheet.write_string(row, column, cell, text)
            for column in range(len(cells), len(header) - 1):
                sheet.write_blank(row, column, None, blank)
            sheet.write_string(row, len(header) - 1, _key(rater, task), text)
        guide.set_column(0, 0, 120)
        for row, line in enumerate(_guide(spec)):
            guide.write_string(row, 0, line, text)


def _scores(spec: StudySpec, cell: str) -> dict[str, int]:
    parts = re.split(r"[\s,;/]+", cell.strip(" ,;."))
    if len(parts) == 1 < len(spec.criteria) and all(0 <= one.low < one.high <= 9 for one in spec.criteria):
        parts = list(parts[0])
    if len(parts) != len(spec.criteria) or not all(re.fullmatch(r"-?\d{1,3}", part) for part in parts):
        raise ValueError(f"is not {counted(len(spec.criteria), 'whole number')}")
    for one, part in zip(spec.criteria, parts, strict=True):
        if not one.low <= int(part) <= one.high:
            raise ValueError(f"gives {one.name} a {part}, outside {one.low} to {one.high}")
    return {one.key: int(part) for one, part in zip(spec.criteria, parts, strict=True)}


def _choice(spec: StudySpec, cell: str) -> int | str:
    choices: dict[str, int | str] = {
        str(n + 1): n for n in range(2 if spec.protocol == "ab" else len(spec.systems))
    }
    choices |= {TIE: TIE} if spec.protocol == "ab" else {}
    if (found := choices.get(name_key(cell).removeprefix("response").strip())) is None:
        raise ValueError(f"is not one of {', '.join(choices)}")
    return found


def _body(spec: StudySpec, cells: dict[str, str]) -> Json:
    """As the rater's page would send it."""
    values = []
    for name, cell in cells.items():
        try:
            values.append((_scores if spec.protocol == "rating" and name != PICK else _choice)(spec, cell))
        except ValueError as error:
            raise ValueError(f"{name}: {quoted(cell)} {error}" if cell else f"{name} is empty") from None
    if spec.protocol == "ab":
        return {"choices": dict(zip((one.key for one in spec.criteria), values, strict=True))}
    return {"scores": values[: len(spec.systems)]} | ({"best": values[-1]} if spec.most_supportive else {})


def _answers(rater: Rater, visitor: Visitor, table: Table) -> dict[int, Json]:
    """By task id."""
    tasks, found = {_key(rater, task): task for task in all_tasks(visitor)}, dict[int, Json]()
    key, columns = table.column(KEY), {name: table.column(name) for name in _questions(visitor.spec)}

    def read(number: int, row: Sequence[str]) -> None:
        if not any((cells := {name: row[index].strip() for name, index in columns.items()}).values()):
            return
        if (task := tasks.get(row[key].strip().casefold())) is None:
            raise ValueError(
                f"its Key is not of a task of {quoted(rater.name)}. This may be someone else's workbook"
            )
        body = _body(visitor.spec, cells) | {"revision": task.revision}
        if found.setdefault(task.id, body) != body:
            raise ValueError("an earlier row answers the same task differently")

    table.read_rows(read)
    return found


def read_workbook(rater: Rater, name: str, path: Path) -> int:
    """All or nothing. Returns the number of new answers. One that differs is a revision."""
    visitor = _visitor(rater)
    answers = _answers(rater, visitor, read_table(path, vocabulary({}, [INDEX, CONTEXT, KEY]), name))
    if not answers:
        raise InputError(f"{name} has no answers yet.")
    try:
        with transaction.atomic():
            before = (stored := Judgment.objects.filter(assignment__rater=rater)).count()
            for task, body in answers.items():
                save_answer(visitor, task, body)
            return stored.count() - before
    except RefusedError as refusal:
        raise InputError(f"Nothing of {name} was saved. {refusal}") from None
