"""Ratings with a column for each system, such as rating_human beside annotator_human."""

import re

from annotation.files.table import Aliases, Row, Table, header_key, vocabulary


def _by_system(table: Table, names: list[str]) -> dict[str, tuple[str, int]]:
    """The columns that begin with one of these names: by the rest as a key, its spelling and their index."""
    start = re.compile(rf"\s*(?:{'|'.join(sorted(names, key=len)[::-1])})[\s_.:\-]+(.*\S)", re.IGNORECASE)
    matches = ((start.match(column), index) for index, column in enumerate(table.columns))
    return {header_key(match[1]): (match[1], index) for match, index in matches if match}


def lengthened(table: Table, aliases: Aliases) -> Table:
    """With a row for each system, or as it is if it has no such columns."""
    scores, raters = (_by_system(table, list(aliases[role])) for role in ("score", "rater"))
    if len(scores) < 2:
        return table
    own_raters = raters.keys() >= scores.keys()
    replaced = vocabulary({"rater": aliases["rater"]}) if own_raters else set()
    kept = [index for index, column in enumerate(table.columns) if header_key(column) not in replaced]
    rows: list[Row] = [
        (
            number,
            [
                *(cells[n] for n in kept),
                system,
                cells[score],
                *([cells[raters[key][1]]] if own_raters else []),
            ],
        )
        for number, cells in table.rows
        for key, (system, score) in scores.items()
        if str(cells[score]).strip()
    ]
    columns = [*(table.columns[index] for index in kept), "system", "score", *["rater"] * own_raters]
    return Table(table.name, columns, rows, table.header_row)
