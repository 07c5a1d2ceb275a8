"""A leaderboard as plain text."""

from collections.abc import Iterator

from annotation.documents import Json
from annotation.errors import counted
from evaluation.figures import decimal, interval, labelled, p_value
from evaluation.scoring.layout import columns_of, metrics_of, table_rows
from evaluation.terminal import text_table

COLUMNS = 3  # in one table


def scores_text(board: Json, with_tests: bool) -> str:
    parts = [f"Scores on {counted(board['items'], 'item')} ({board['selection']})."]
    parts += _tables(board, board, "By system", with_tests)
    if board["methods"]:
        parts += _tables(
            board, board["methods"], "By method, ± the standard deviation between seeds", with_tests
        )
    legend = "Brackets are 95% intervals."
    if table_rows(board, board)[0]["tested"]:
        legend += " * marks the best, and those not clearly behind it (paired tests, Holm)."
    empty = [f"{name} {count:,}" for name in board["order"] if (count := board["systems"][name]["empty"])]
    parts.append(f"{legend}\nEmpty outputs, which are scored: {', '.join(empty) or 'none'}.")
    parts += [
        "\n".join(lines) for lines in [[c["quality"] for c in columns_of(board) if "quality" in c]] if lines
    ]
    for study in board.get("human", []):
        parts += _correlations(board, study)
    metrics = metrics_of(board)
    notes = [f"{metric['title']}: {note}" for metric in metrics for note in metric["notes"]]
    return "\n\n".join([*parts, "\n".join(notes + [f"{m['key']}: {m['signature']}" for m in metrics])])


def _tables(board: Json, table: Json, title: str, with_tests: bool) -> Iterator[str]:
    def text(cell: Json) -> str:
        spread = cell.get("spread") and f" ±{cell['spread']}"
        return f"{cell['value']}{'*' * cell.get('leads', False)}{spread or ''} {cell['ci'] or ''}"

    columns, rows = columns_of(board), table_rows(board, table)
    for start in range(0, len(columns), COLUMNS):
        headers = [f"{column['key']} {column['arrow']}" for column in columns[start : start + COLUMNS]]
        shown = (
            (labelled(row["name"], row.get("caveats", [])), row["cells"][start : start + COLUMNS])
            for row in rows
        )
        body = (
            [name, *map(text, cells)] for name, cells in shown if any(c["number"] is not None for c in cells)
        )
        yield from text_table(title * (not start), ["", *headers], body)
    if with_tests:
        tests = (
            [test["metric"], test["a"], test["b"], decimal(test["difference"], 4), interval(test["ci"], 4)]
            + ([test["reason"], ""] if test["reason"] else [p_value(test["p"]), p_value(test["p_adjusted"])])
            for test in table["comparisons"]
        )
        yield from text_table(
            "Paired tests", ["metric", "a", "b", "a - b", "95% interval", "p", "Holm p"], tests
        )


def _correlations(board: Json, study: Json) -> Iterator[str]:
    def text(found: Json) -> str:
        return found["reason"] or f"{decimal(found['value'])} {interval(found['ci'])}"

    marks = " (simulated raters)" * study["simulated"] + " (still running)" * study["running"]
    rows = ([key, *(text(one["metrics"][key]) for one in study["criteria"])] for key in board["columns"])
    if study["criteria"]:
        headers = ["", *(one["criterion"] for one in study["criteria"])]
        yield from text_table(
            f"Spearman's correlation with the judgments of {study['study']}{marks}", headers, rows
        )
