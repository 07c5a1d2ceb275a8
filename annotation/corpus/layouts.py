"""Recognises how a file lays out its items, and turns it into a table with a row for each."""

import re
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import IO

from annotation.corpus import lines, logs, messages, threads
from annotation.corpus.parsing import ALIASES
from annotation.corpus.utterances import UTTERANCE_COLUMNS, as_items
from annotation.errors import counted
from annotation.files.delimited import SEPARATORS
from annotation.files.grids import HEADER_ROWS
from annotation.files.reading import as_table, read_table
from annotation.files.spool import Spool
from annotation.files.table import Table, header_key, vocabulary
from annotation.files.text import decode, read_bytes
from annotation.names import MAX_NAME


def pack(files: Iterable[tuple[str, bytes]], target: IO[bytes]) -> str:
    """Several files as one zip, whose path must end in .zip. Returns what to call them in messages."""
    with zipfile.ZipFile(target, "w") as archive:
        for number, (name, content) in enumerate(files):
            archive.writestr(f"{number}/{name}", content)
        first, *others = archive.namelist()
    return f"{Path(first).name[:MAX_NAME]} and {counted(len(others), 'other file')}"


def _has_header(text: str, names: set[str]) -> bool:
    top = text[:100_000].splitlines()[:HEADER_ROWS]
    cells = (cell.strip('"') for line in top for cell in re.split(f"[{SEPARATORS}]", line))
    return text.lstrip().startswith('{"') or not names.isdisjoint(map(header_key, cells))


def read_corpus_table(
    path: Path, chosen: Mapping[str, str], name: str = "", all_replies: bool = False
) -> Table:
    name, known = name or path.name, [*UTTERANCE_COLUMNS, *threads.THREAD_COLUMNS, *messages.MESSAGE_COLUMNS]
    ids = vocabulary(
        {"item_id": ALIASES["item_id"]}, (column for column in chosen if chosen[column] == "item_id")
    )
    if ".zip" in (suffix := Path(name).suffix.lower(), path.suffix):
        return lines.by_line(name, list(lines.unzipped(name, read_bytes(path, name))))
    names = vocabulary(ALIASES, [*chosen, *known])
    if suffix in (".txt", ".log", ".out"):
        if logs.is_log(text := decode(read_bytes(path, name))):
            return logs.read_log(name, text)
        if not _has_header(text, ids):
            return lines.by_line(name, [(name, text)])
        table = as_table(name, text, names, keep=Spool)
    else:
        table = read_table(path, names, name, keep=Spool)
    if threads.is_forum(table):
        return threads.as_pairs(table, all_replies)
    return messages.from_messages(as_items(table), ids)
