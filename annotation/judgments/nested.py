"""Ratings that JSON holds within other objects."""

from collections.abc import Iterator
from typing import Any

from annotation.files.cells import json_value
from annotation.files.records import from_records
from annotation.files.table import Table
from annotation.judgments.tools import Records

TASK_ANSWERS = "Answer.taskAnswers"
IEVAL = {
    "P": "P: polite",
    "A": "A: attentive",
    "EU": "EU: understood emotions",
    "ER": "ER: responded to emotions",
    "L": "L: likable",
    "S": "S: made sense",
    "R": "R reversed: not repetitive",
    "^P": "^P reversed: polite",
    "^A": "^A reversed: attentive",
}
REVERSED = ("R", "^P", "^A")  # from 1 to 5, with 5 the worst


def _objects(value: Any) -> list[tuple[str, dict[str, Any]]]:
    return (
        [(key, one) for key, one in value.items() if isinstance(one, dict)] if isinstance(value, dict) else []
    )


def _chats(record: Any) -> Iterator[tuple[str, dict[str, Any], str, dict[str, Any]]]:
    for side, scenario in _objects(record):
        yield from ((side, scenario, bot, chat) for bot, chat in _objects(scenario) if "chat_log" in chat)


def is_ieval(record: Any) -> bool:
    return any(_chats(record))


def read_ieval(name: str, records: Records) -> Table:
    """Each task is one unnamed worker's, each of its scenarios an item, and each chat a bot's response."""
    rows = (
        (
            row,
            {
                "item_id": f"{(part := record.get('part', row))}-{side}",
                "rater": f"worker {part}",
                "system": bot,
                "criterion": IEVAL.get(criterion, criterion),
                "score": 6 - score if criterion in REVERSED and type(score) is int else score,
                "context": scenario.get("prompt"),
                "response": chat["chat_log"],
                "emotion": scenario.get("emotion"),
                "scenario": side,
            },
        )
        for row, record in records
        for side, scenario, bot, chat in _chats(record)
        for criterion, score in chat.items()
        if criterion != "chat_log"
    )
    return from_records(name, rows)


def _form_fields(cell: str) -> dict[str, Any]:
    """A group of radio buttons comes as an object in which the chosen one is true."""
    match json_value(cell) if cell.strip() else [{}]:
        case [dict() as fields]:
            chosen = {
                key: ", ".join(label for label in one if one[label] is True) for key, one in _objects(fields)
            }
            return {f"Answer.{key}": value for key, value in (fields | chosen).items()}
    raise ValueError


def with_task_answers(table: Table) -> Table:
    """An MTurk batch whose form put all answers in one cell gets a column for each."""
    if TASK_ANSWERS not in table.columns:
        return table

    def records() -> Records:
        for number, cells in table.rows:
            record = dict(zip(table.columns, cells, strict=True))
            try:
                fields = _form_fields(record.pop(TASK_ANSWERS))
            except ValueError:
                raise table.error(number, f'{TASK_ANSWERS} must be like [{{"empathy": 4}}]') from None
            yield number, record | fields

    return from_records(table.name, records())
