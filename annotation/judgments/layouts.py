"""Recognises what kind of file holds the judgments. `analyze` and the import both read through here."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path, PurePosixPath

import orjson

from annotation.errors import InputError, counted, quoted
from annotation.files.archives import members
from annotation.files.coded import Coded
from annotation.files.reading import as_table, content_of, is_json
from annotation.files.records import from_records, json_records
from annotation.files.table import Row, Table, vocabulary
from annotation.files.text import check_size, read_bytes
from annotation.judgments import nested, tools, webanno
from annotation.judgments.roles import ALIASES, CRITERIA, IGNORE, METADATA, PER_FILE, Tidy, column_roles
from annotation.judgments.sheets import as_tidy, describe
from annotation.judgments.spans import Marked, as_causes, label_notes, marked_cells

File = Path | tuple[str, Path]  # an upload's name is not that of its path

MAX_FILES = 200_000  # in a zip: WebAnno has one for each text and annotator
WHOLE_DOCUMENT = re.compile(r'\s*\{\s*"(?:%|[^"]{1,200}"\s*:\s*\[\s*\[\s*\{)')
OUR_ESCAPE = re.compile(r"%([0-9A-F]{2})")


class UnmappedError(InputError):
    """With the file's columns, so that a preview can offer them."""

    def __init__(self, message: str, sheet: Sequence[tuple[str, str, str]] = ()) -> None:
        super().__init__(message)
        self.sheet = sheet


def named(file: File) -> tuple[str, Path]:
    return (file.name, file) if isinstance(file, Path) else file


def _unpacked(files: Sequence[File]) -> Iterator[tuple[PurePosixPath, str | bytes]]:
    for name, path in map(named, files):
        if not name.lower().endswith(".zip"):
            yield PurePosixPath(name), content_of(name, read_bytes(path, name))
            continue
        size = 0
        for inner, data in members(name, read_bytes(path, name), MAX_FILES):
            packed = inner.suffix.lower() == ".zip"  # an upload of several files is itself a zip
            for own, content in members(inner.name, data, MAX_FILES) if packed else [(inner, data)]:
                check_size(name, size := size + len(content))
                yield own, content_of(own.name, content)


def _whose(path: PurePosixPath, text: str) -> tuple[str, str, str]:
    """Annotator, item and reply. INCEpTION's folders are annotation/DOCUMENT/USER."""
    item = path.parent.name if path.parent.parent.name == "annotation" else ""
    if "#T_SP=webanno.custom.Cause|" not in text[:100]:
        return path.stem, item, ""
    item, _, reply = item.partition(".")  # as this site exports them
    rater, item, reply = (
        OUR_ESCAPE.sub(lambda code: chr(int(code[1], 16)), one) for one in (path.stem, item, reply)
    )
    return rater, item, reply


def _read(path: PurePosixPath, text: str | bytes, chosen: Mapping[str, str]) -> Table | Iterable[Marked]:
    name = str(path) if path.parent.parent.name else path.name
    if isinstance(text, str) and text.startswith(webanno.SIGNATURE):
        return [webanno.read_webanno(name, text, *_whose(path, text))]
    if isinstance(text, bytes) or not is_json(name, text):
        return nested.with_task_answers(
            as_table(name, text, vocabulary(ALIASES, [*chosen, *CRITERIA]), keep=Coded)
        )
    if WHOLE_DOCUMENT.match(text):
        with suppress(orjson.JSONDecodeError):  # lines of JSON, or damage that their reader will name
            if "%FEATURE_STRUCTURES" in (document := orjson.loads(text)):
                return [tools.read_cas(name, document, *_whose(path, "")[:2])]
            return tools.read_reccon(name, document)
    rest = json_records(name, text)
    row, first = next(rest, (1, {}))
    records: tools.Records = chain([(row, first)], rest)
    match first:
        case {"data": dict(), "annotations": list()} | {"data": dict(), "completions": list()}:
            return tools.read_label_studio(name, records, path.stem)
        case dict() if first.keys() & {"text", "data"} and any(
            isinstance(first.get(key), list) for key in ("label", "labels", "entities", "annotations")
        ):
            return tools.read_doccano(name, records, path.stem)
    return nested.read_ieval(name, records) if nested.is_ieval(first) else from_records(name, records, Coded)


def _mapped(table: Table, chosen: Mapping[str, str], rater: str) -> Tidy:
    roles = dict[int, str]()
    try:
        if (marked := marked_cells(table, roles := column_roles(table, chosen), rater)) is not None:
            return replace(as_causes(table.name, marked, (), set()), sheet=describe(table, roles))
        return as_tidy(table, roles)
    except InputError as error:
        raise UnmappedError(str(error), describe(table, roles)) from None


def _keys(table: Tidy) -> list[tuple[str, str]]:
    """Files' columns match by role, and those that have none by name."""
    roles = (table.settled.get(index, METADATA) for index in range(len(table.columns)))
    return [
        (role, name * (role in (METADATA, IGNORE))) for role, name in zip(roles, table.columns, strict=True)
    ]


def _together(tables: list[Tidy]) -> Tidy:
    names: dict[tuple[str, str], str] = {}
    for table in tables:
        names = dict(zip(_keys(table), table.columns, strict=True)) | names
    answers = {"score", "winner", "cause"}

    def rows() -> Iterator[Row]:
        for number, table in enumerate(tables):
            if answers & {*table.settled.values()} != answers & {*tables[0].settled.values()}:
                raise InputError(f"{table.name} and {tables[0].name} do not hold the same kind of judgments.")
            own = {key: index for index, key in enumerate(_keys(table))}
            places = [own.get(key) for key in names]
            for row, cells in table.rows:
                yield number * PER_FILE + row, tuple("" if at is None else cells[at] for at in places)

    return Tidy(
        f"{tables[0].name} and {counted(len(tables) - 1, 'other file')}",
        list(names.values()),
        Coded(rows()),
        tables[0].header_row,
        settled={index: role for index, (role, _) in enumerate(names)},
        files=tuple(table.name for table in tables),
        sheet=tuple({column[0]: column for table in tables for column in table.sheet}.values()),
    )


def read_judgments(files: Sequence[File], chosen: Mapping[str, str], labels: Sequence[str] = ()) -> Tidy:
    """`chosen` gives columns their roles. Of spans, only those with one of `labels` count, if it has any."""
    tables, seen, unused, curated = list[Tidy](), set[str](), dict(chosen), 0
    for path, content in _unpacked(files):
        if path.parent.parent.name == "curation" or path.stem == "INITIAL_CAS":
            curated += path.stem != "INITIAL_CAS"
        elif isinstance(found := _read(path, content, chosen), Table):
            own = {name: role for name, role in chosen.items() if found.has(name)}
            unused = {name: role for name, role in unused.items() if name not in own}
            tables.append(_mapped(found, own, path.stem))
            lacking = found.missing
        else:
            tables.append(as_causes(path.name, found, labels, seen))
    if not tables:
        raise InputError("There is no file of judgments to read.")
    table = tables[0] if len(tables) == 1 else _together(tables)
    if unused:
        raise (
            lacking(quoted(next(iter(unused))))
            if table.sheet
            else InputError("Spans have no columns to map.")
        )
    notes = label_notes(labels, seen) + [f"Left out: {counted(curated, 'curated file')}."] * bool(curated)
    return replace(table, notes=tuple(notes))
