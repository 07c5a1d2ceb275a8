"""Plain text files with a line for each item. Each is one column, named after its file."""

import io
from collections.abc import Iterator, Sequence

from annotation.errors import InputError, counted, listed, quoted
from annotation.files.archives import members
from annotation.files.building import MAX_COLUMNS, checked
from annotation.files.table import Table
from annotation.files.text import decode

Text = tuple[str, str]  # a file's name, and what it holds
COLUMNS = {"src": "context", "source": "context", "contexts": "context", "refs": "reference"}
TABLES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".xlsx", ".parquet")


def unzipped(name: str, data: bytes) -> Iterator[Text]:
    tables = []
    for path, content in members(name, data, MAX_COLUMNS):
        if path.suffix.lower() in TABLES:
            tables.append(path.name)
        else:
            yield path.name, decode(content)
    if tables:
        raise InputError(
            f"{listed(tables)} {'is a table' if len(tables) == 1 else 'are tables'}, and only text files "
            "with a line per item can come together or in a zip. Import tables one at a time, under the same "
            "dataset name: each adds what the dataset lacks."
        )


def by_line(name: str, files: Sequence[Text]) -> Table:
    """An empty line is an empty output. Items are numbered from 1."""
    if not files:
        raise InputError(f"{name} is empty.")
    columns = [[line.removesuffix("\n") for line in io.StringIO(text, newline=None)] for _, text in files]
    for (own, _), lines in zip(files, columns, strict=True):
        if len(lines) != len(columns[0]):
            first = f"{quoted(files[0][0])} has {len(columns[0]):,}"
            raise InputError(
                f"{quoted(own)} has {counted(len(lines), 'line')}, but {first}. Each needs one per item."
            )
    stems = (own.removesuffix(".txt").removesuffix(".TXT") for own, _ in files)
    header = ["item_id", *(COLUMNS.get(stem.casefold(), stem) for stem in stems)]
    rows = ((number, [str(number), *cells]) for number, cells in enumerate(zip(*columns, strict=True), 1))
    return Table(name, header, checked(name, header, rows, 1).rows, by_line=True)
